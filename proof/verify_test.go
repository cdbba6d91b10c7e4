package proof

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"slices"
	"strings"
	"testing"

	bundlepb "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	rekorpb "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"golang.org/x/mod/sumdb/tlog"
)

func flip(data []byte, i int) []byte {
	data = bytes.Clone(data)
	data[i] ^= 1
	return data
}

func replace(t *testing.T, data []byte, old, with string) []byte {
	t.Helper()
	if !bytes.Contains(data, []byte(old)) {
		t.Fatalf("no %q in %s", old, data)
	}
	return bytes.Replace(data, []byte(old), []byte(with), 1)
}

func TestEveryByteCounts(t *testing.T) {
	k := newKeys(t)
	good := signAt(t, k, example(), 5)
	refused := func(what string, i int, bundle, patch []byte) {
		t.Helper()
		if _, err := (Export{Bundle: bundle, Patch: patch, TrustedRoot: good.TrustedRoot}).Verify(k.PublicKey()); err == nil {
			t.Errorf("a change to byte %d of the %s passed", i, what)
		}
	}
	must(good.Verify(k.PublicKey()))
	payload := must(parseBundle(good.Bundle)).GetDsseEnvelope().GetPayload()
	for i := range payload {
		refused("payload", i, replace(t, good.Bundle, b64(payload), b64(flip(payload, i))), good.Patch)
	}
	for i := range good.Patch {
		refused("patch", i, good.Bundle, flip(good.Patch, i))
	}
	for i := range good.Bundle {
		refused("bundle", i, flip(good.Bundle, i), good.Patch)
	}
}

func TestSpareBitsOfBase64Count(t *testing.T) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	k := newKeys(t)
	// Three lengths of payload give the three kinds of padding.
	for _, evidence := range []string{"a", "ab", "abc"} {
		p := example()
		p.Evidence = evidence
		good := signAt(t, k, p, 0)
		bundle := must(parseBundle(good.Bundle))
		checkpoint := strings.Fields(bundle.GetVerificationMaterial().GetTlogEntries()[0].GetInclusionProof().GetCheckpoint().GetEnvelope())
		for _, text := range []string{b64(bundle.GetDsseEnvelope().GetPayload()), checkpoint[len(checkpoint)-1]} {
			last := len(strings.TrimRight(text, "=")) - 1
			for _, c := range strings.ReplaceAll(alphabet, text[last:last+1], "") {
				e := good
				e.Bundle = replace(t, good.Bundle, text, text[:last]+string(c)+text[last+1:])
				if _, err := e.Verify(k.PublicKey()); err == nil {
					t.Errorf("%q passed with %c as its last digit", text[last-3:], c)
				}
			}
		}
	}
}

func TestOnlyTheKeyGivenIsTrusted(t *testing.T) {
	k, other := newKeys(t), newKeys(t)
	e := signAt(t, other, example(), 0)
	_, err := e.Verify(k.PublicKey())
	wantError(t, err, "names another key")

	e.Bundle = replace(t, e.Bundle, hint(other.coordinatorDER), hint(k.coordinatorDER))
	_, err = e.Verify(k.PublicKey())
	wantError(t, err, "signature does not match")

	edKey := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(k.log.Public()))})
	for _, key := range [][]byte{nil, []byte("not a key"), edKey} {
		_, err = e.Verify(key)
		wantError(t, err, "not a coordinator's public key")
	}
}

func TestSwappedLog(t *testing.T) {
	k, other := newKeys(t), newKeys(t)
	e := signAt(t, k, example(), 0)
	e.TrustedRoot = other.TrustedRoot()
	_, err := e.Verify(k.PublicKey())
	wantError(t, err, "does not list the proof's log")

	// Anyone can record a real signature in a log of their own.
	bundle := must(parseBundle(e.Bundle))
	entry := bundle.GetVerificationMaterial().GetTlogEntries()[0]
	entry.LogId.KeyId = other.logID()
	entry.InclusionProof.Checkpoint.Envelope = must(signCheckpoint(other.log, tlog.Tree{N: 1, Hash: tlog.RecordHash(entry.GetCanonicalizedBody())}))
	e.Bundle = must(marshalCompact(bundle))
	_, err = e.Verify(k.PublicKey())
	wantError(t, err, "was signed for log")

	e.TrustedRoot = replace(t, other.TrustedRoot(), b64(other.logID()), b64(k.logID()))
	e.Bundle = replace(t, e.Bundle, b64(other.logID()), b64(k.logID()))
	_, err = e.Verify(k.PublicKey())
	wantError(t, err, "key does not match the log's id")
}

func TestAlteredBundle(t *testing.T) {
	k := newKeys(t)
	good := signAt(t, k, example(), 5)
	type (
		bundle = *bundlepb.Bundle
		entry  = *rekorpb.TransparencyLogEntry
	)
	checkpoint := func(key ed25519.PrivateKey, size int64) func(bundle, entry) {
		return func(_ bundle, e entry) {
			e.InclusionProof.Checkpoint.Envelope = must(signCheckpoint(key, tlog.Tree{N: size, Hash: tlog.Hash(e.InclusionProof.RootHash)}))
		}
	}
	for want, alter := range map[string]func(bundle, entry){
		"media type":   func(b bundle, _ entry) { b.MediaType = "text/plain" },
		"0 signatures": func(b bundle, _ entry) { b.Content = nil },
		"2 signatures": func(b bundle, _ entry) {
			b.GetDsseEnvelope().Signatures = slices.Repeat(b.GetDsseEnvelope().Signatures, 2)
		},
		"keyid":                   func(b bundle, _ entry) { b.GetDsseEnvelope().Signatures[0].Keyid = "mine" },
		"payload type":            func(b bundle, _ entry) { b.GetDsseEnvelope().PayloadType = "text/plain" },
		"0 log entries":           func(b bundle, _ entry) { b.VerificationMaterial = nil },
		"2 log entries":           func(b bundle, e entry) { b.VerificationMaterial.TlogEntries = []entry{e, e} },
		"timestamp":               func(_ bundle, e entry) { e.IntegratedTime = 1 },
		"inclusion promise":       func(_ bundle, e entry) { e.InclusionPromise = &rekorpb.InclusionPromise{} },
		"kindVersion":             func(_ bundle, e entry) { e.KindVersion = nil },
		"its body":                func(_ bundle, e entry) { e.CanonicalizedBody = append(e.CanonicalizedBody, '\n') },
		"two logIndex":            func(_ bundle, e entry) { e.InclusionProof.LogIndex++ },
		"treeSize":                func(_ bundle, e entry) { e.InclusionProof.TreeSize++ },
		"rootHash":                func(_ bundle, e entry) { e.InclusionProof.RootHash[0]++ },
		"32 bytes":                func(_ bundle, e entry) { e.InclusionProof.Hashes[0] = []byte("short") },
		"inclusion path does not": func(_ bundle, e entry) { slices.Reverse(e.InclusionProof.Hashes) },
		"checkpoint is not":       func(_ bundle, e entry) { e.InclusionProof = nil },
		"by the log's key":        checkpoint(newKeys(t).log, 6),
		"is not a size":           checkpoint(k.log, 1<<62+1),
	} {
		b := must(parseBundle(good.Bundle))
		alter(b, b.GetVerificationMaterial().GetTlogEntries()[0])
		e := good
		e.Bundle = must(marshalCompact(b))
		_, err := e.Verify(k.PublicKey())
		wantError(t, err, want)
	}
}

func TestAlteredTrustedRoot(t *testing.T) {
	k := newKeys(t)
	e := signAt(t, k, example(), 0)
	for _, c := range []struct{ old, with, want string }{
		{"{", "[", "does not parse"},
		{"version=0.1", "version=9", "media type"},
		{"https://", "", "baseUrl"},
		{"SHA2_256", "SHA2_384", "algorithms"},
		{"PKIX_ED25519", "PKIX_ED25519_PH", "algorithms"},
		{`"start"`, `"end"`, "validity period"},
		{`"rawBytes":"MCow`, `"rawBytes":"`, "key is malformed"},
	} {
		e.TrustedRoot = replace(t, k.TrustedRoot(), c.old, c.with)
		_, err := e.Verify(k.PublicKey())
		wantError(t, err, c.want)
	}
}

// The statements here are signed by the right key, so only their content decides.
func TestStatementContent(t *testing.T) {
	k := newKeys(t)
	p := example()
	p.LogID = b64(k.logID())
	good := must(marshalStatement(p, []byte(examplePatch)))
	verify := func(payload []byte) error {
		bundle, _, err := k.seal(Log{}, payload)
		if err != nil {
			t.Fatal(err)
		}
		_, err = exportOf(k, bundle).Verify(k.PublicKey())
		return err
	}
	for _, c := range []struct{ old, with, want string }{
		{"Statement/v1", "Statement/v0.1", "_type"},
		{"proof/v1", "proof/v2", "predicateType"},
		{`{"_type"`, `{"extra":1,"_type"`, "not an in-toto statement"},
		{`"subject":[`, `"subject":[{},`, "3 subjects"},
		{`"gitCommit":"c`, `"gitCommit":"`, "full commit id"},
		{`"gitCommit":"c`, `"gitCommit":"d`, "its predicate is about"},
		{`"sha256":"`, `"sha256":"0`, "not the patch that was signed"},
		{`"fence":7`, `"fence":"7"`, "predicate is malformed"},
		{`"log_id"`, `"log"`, "was signed for log"},
	} {
		wantError(t, verify(replace(t, good, c.old, c.with)), c.want)
	}

	later := replace(t, replace(t, good, `"kind"`, `"witness":{"n":1},"kind"`), `"fence"`, `"renewals":2,"fence"`)
	if err := verify(later); err != nil {
		t.Errorf("with fields from a later release: %v", err)
	}
	var s statement
	if err := json.Unmarshal(good, &s); err != nil {
		t.Fatal(err)
	}
	slices.Reverse(s.Subjects)
	if err := verify(must(json.Marshal(s))); err != nil {
		t.Errorf("with the subjects in the other order: %v", err)
	}
}
