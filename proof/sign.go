package proof

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	bundlepb "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	commonpb "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	dssepb "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	rekorpb "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
	"golang.org/x/mod/sumdb/tlog"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const (
	bundleType   = "application/vnd.dev.sigstore.bundle.v0.3+json"
	payloadType  = "application/vnd.in-toto+json"
	entryKind    = "hashedrekord"
	entryVersion = "0.0.2"
)

// Sign states p about p.Commit and patch, and appends the signature to log. It
// returns the Sigstore bundle, as one line of JSON, and the log to pass next time.
//
// Signatures are randomised, so signing again gives another bundle and another
// log. Store the two together, and before the bundle is shown to anyone: two
// bundles made from the same log are a fork of it.
func (k *Keys) Sign(log Log, p Predicate, patch []byte) (bundle []byte, next Log, err error) {
	p.LogID = b64(k.logID())
	payload, err := marshalStatement(p, patch)
	if err == nil {
		bundle, next, err = k.seal(log, payload)
	}
	if err != nil {
		return nil, Log{}, fmt.Errorf("sign a proof: %w", err)
	}
	return bundle, next, nil
}

func (k *Keys) logID() []byte { return logID(k.log.Public().(ed25519.PublicKey)) }

func (k *Keys) seal(log Log, payload []byte) ([]byte, Log, error) {
	envelope, err := k.signEnvelope(payload)
	if err != nil {
		return nil, Log{}, err
	}
	leaf := leafBody(payload, envelope.GetSignatures()[0].GetSig(), k.coordinatorDER)
	next, root, path, err := log.add(leaf)
	if err != nil {
		return nil, Log{}, err
	}
	checkpoint, err := signCheckpoint(k.log, tlog.Tree{N: next.Size, Hash: root})
	if err != nil {
		return nil, Log{}, err
	}
	bundle, err := marshalCompact(&bundlepb.Bundle{
		MediaType: bundleType,
		Content:   &bundlepb.Bundle_DsseEnvelope{DsseEnvelope: envelope},
		VerificationMaterial: &bundlepb.VerificationMaterial{
			Content: &bundlepb.VerificationMaterial_PublicKey{
				PublicKey: &commonpb.PublicKeyIdentifier{Hint: hint(k.coordinatorDER)},
			},
			TlogEntries: []*rekorpb.TransparencyLogEntry{{
				LogIndex:          log.Size,
				LogId:             &commonpb.LogId{KeyId: k.logID()},
				KindVersion:       &rekorpb.KindVersion{Kind: entryKind, Version: entryVersion},
				CanonicalizedBody: leaf,
				InclusionProof: &rekorpb.InclusionProof{
					LogIndex:   log.Size,
					TreeSize:   next.Size,
					RootHash:   root[:],
					Hashes:     path,
					Checkpoint: &rekorpb.Checkpoint{Envelope: checkpoint},
				},
			}},
		},
	})
	return bundle, next, err
}

func (k *Keys) signEnvelope(payload []byte) (*dssepb.Envelope, error) {
	signer, err := signature.LoadECDSASigner(k.coordinator, crypto.SHA256)
	if err != nil {
		return nil, err
	}
	signed, err := dsse.WrapSigner(signer, payloadType).SignMessage(bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	envelope := new(dssepb.Envelope)
	return envelope, protojson.Unmarshal(signed, envelope)
}

// hint tells a reader which public key a bundle needs.
func hint(keyDER []byte) string {
	sum := sha256.Sum256(keyDER)
	return b64(sum[:])
}

// marshalCompact removes protojson's white space, which varies between builds.
func marshalCompact(m proto.Message) ([]byte, error) {
	data, err := protojson.Marshal(m)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, data)
	return compact.Bytes(), err
}
