package proof

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"reflect"

	bundlepb "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	dssepb "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	rekorpb "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
	"golang.org/x/mod/sumdb/tlog"
	"google.golang.org/protobuf/encoding/protojson"
)

// Verify checks that the holder of key, a public key in PEM, signed a statement
// about e.Patch and recorded it in the log that the statement names. It returns
// the predicate, less any fields that a later release added.
//
// It never reads e.PublicKey: whoever can forge a proof can supply that too.
func (e Export) Verify(key []byte) (Predicate, error) {
	payload, logID, err := e.unseal(key)
	if err != nil {
		return Predicate{}, err
	}
	p, err := openStatement(payload, e.Patch)
	if err != nil {
		return Predicate{}, err
	}
	if p.LogID != b64(logID) {
		return Predicate{}, fmt.Errorf("the proof was signed for log %q, but its entry and %s are of log %s", p.LogID, trustedRootFile, b64(logID))
	}
	return p, nil
}

// unseal returns the payload that key signed, and the id of the log that
// recorded the signature.
func (e Export) unseal(keyPEM []byte) (payload, logID []byte, err error) {
	key, keyDER, err := parsePublicKey(keyPEM)
	if err != nil {
		return nil, nil, fmt.Errorf("the key given is not a coordinator's public key, which `towpath proof key` prints: %w", err)
	}
	bundle, err := parseBundle(e.Bundle)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", bundleFile, err)
	}
	envelope, material := bundle.GetDsseEnvelope(), bundle.GetVerificationMaterial()
	if named := material.GetPublicKey().GetHint(); named != hint(keyDER) {
		return nil, nil, fmt.Errorf("the proof names another key: its hint is %q, and that of the key given is %q", named, hint(keyDER))
	}
	if err := verifyEnvelope(envelope, key); err != nil {
		return nil, nil, fmt.Errorf("the signature does not match the statement and the key: %w", err)
	}

	entry := material.GetTlogEntries()[0]
	payload, logID = envelope.GetPayload(), entry.GetLogId().GetKeyId()
	logKey, err := findLogKey(e.TrustedRoot, logID)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", trustedRootFile, err)
	}
	leaf := leafBody(payload, envelope.GetSignatures()[0].GetSig(), keyDER)
	if err := verifyEntry(entry, leaf, logKey); err != nil {
		return nil, nil, fmt.Errorf("the log entry is not valid: %w", err)
	}
	return payload, logID, nil
}

func parsePublicKey(keyPEM []byte) (key *ecdsa.PublicKey, der []byte, err error) {
	block, _ := pem.Decode(keyPEM)
	if block == nil || block.Type != "PUBLIC KEY" {
		return nil, nil, errors.New("it has no PEM block PUBLIC KEY")
	}
	if key, err = parseKey[*ecdsa.PublicKey](x509.ParsePKIXPublicKey, block.Bytes); err != nil {
		return nil, nil, err
	}
	if key.Curve != elliptic.P256() {
		return nil, nil, errors.New("its curve is not P-256")
	}
	return key, block.Bytes, nil
}

// parseBundle returns a bundle that has exactly one signature and one log entry.
func parseBundle(data []byte) (*bundlepb.Bundle, error) {
	bundle := new(bundlepb.Bundle)
	if err := protojson.Unmarshal(data, bundle); err != nil {
		return nil, fmt.Errorf("it is not a Sigstore bundle: %w", err)
	}
	// Decoders ignore the spare bits at the end of base64, among other things.
	// Encoding again shows an edit that decoding hides.
	again, err := protojson.Marshal(bundle)
	if err != nil {
		return nil, err
	}
	signatures := bundle.GetDsseEnvelope().GetSignatures()
	entries := bundle.GetVerificationMaterial().GetTlogEntries()
	switch {
	case bundle.GetMediaType() != bundleType:
		return nil, fmt.Errorf("its media type is %q, not %q", bundle.GetMediaType(), bundleType)
	case !sameJSON(data, again):
		return nil, errors.New("it was altered: a value is not in its canonical encoding")
	case len(signatures) != 1:
		return nil, fmt.Errorf("it has %d signatures, not one", len(signatures))
	case signatures[0].GetKeyid() != "":
		return nil, errors.New("its signature has a keyid, which nothing signs")
	case len(entries) != 1:
		return nil, fmt.Errorf("it has %d log entries, not one", len(entries))
	case entries[0].GetIntegratedTime() != 0, entries[0].GetInclusionPromise() != nil,
		bundle.GetVerificationMaterial().GetTimestampVerificationData() != nil:
		return nil, errors.New("it has a timestamp or an inclusion promise, which towpath never issues")
	}
	return bundle, nil
}

// sameJSON ignores white space and the order of keys.
func sameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

func verifyEnvelope(envelope *dssepb.Envelope, key *ecdsa.PublicKey) error {
	verifier, err := signature.LoadECDSAVerifier(key, crypto.SHA256)
	if err != nil {
		return err
	}
	data, err := protojson.Marshal(envelope)
	if err != nil {
		return err
	}
	return dsse.WrapVerifier(verifier, dsse.WithExpectedPayloadType(payloadType)).VerifySignature(bytes.NewReader(data), nil)
}

// verifyEntry checks that leaf is in a tree that logKey signed. Only the
// checkpoint is signed, so the entry's copies of its values must agree with it.
func verifyEntry(entry *rekorpb.TransparencyLogEntry, leaf []byte, logKey ed25519.PublicKey) error {
	inclusion, kind := entry.GetInclusionProof(), entry.GetKindVersion()
	tree, err := openCheckpoint(logKey, inclusion.GetCheckpoint().GetEnvelope())
	if err != nil {
		return err
	}
	path, ok := toHashes(inclusion.GetHashes())
	switch {
	case kind.GetKind() != entryKind || kind.GetVersion() != entryVersion:
		return fmt.Errorf("its kindVersion is %q %q, not %s %s", kind.GetKind(), kind.GetVersion(), entryKind, entryVersion)
	case !bytes.Equal(entry.GetCanonicalizedBody(), leaf):
		return errors.New("its body is not the record of this signature")
	case inclusion.GetLogIndex() != entry.GetLogIndex():
		return errors.New("its two logIndex values differ")
	case inclusion.GetTreeSize() != tree.N || !bytes.Equal(inclusion.GetRootHash(), tree.Hash[:]):
		return errors.New("its treeSize or rootHash is not that of the signed checkpoint")
	case !ok:
		return fmt.Errorf("a hash in its inclusion path is not %d bytes long", tlog.HashSize)
	}
	if err := tlog.CheckRecord(path, tree.N, tree.Hash, entry.GetLogIndex(), tlog.RecordHash(leaf)); err != nil {
		return fmt.Errorf("its inclusion path does not lead to the checkpoint's root: %w", err)
	}
	return nil
}
