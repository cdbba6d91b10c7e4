package secret

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/towpath/towpath/coordinator/gate/diff"
)

// noise makes up a value, so that this file holds nothing like a credential.
func noise(n int) string {
	var text string
	for i := byte(0); len(text) < n; i++ {
		sum := sha256.Sum256([]byte{i})
		text += strings.NewReplacer("+", "", "/", "").Replace(base64.RawStdEncoding.EncodeToString(sum[:]))
	}
	return text[:n]
}

func added(text string) []Hit { return Scan([]diff.File{{Path: "a", New: []byte(text)}}) }

func TestFindsCredentials(t *testing.T) {
	for _, c := range []struct{ kind, layout, value string }{
		{"AWS access key", "id = %s", "AKIA" + strings.ToUpper(noise(16))},
		{"GitHub token", `token = "%s"`, "ghp_" + noise(36)},
		{"GitLab token", "%s", "glpat-" + noise(20)},
		{"Slack token", "%s", "xoxb-2718-" + noise(24)},
		{"Stripe live key", "%s", "sk_live_" + noise(24)},
		{"Anthropic key", "%s", "sk-ant-api03-" + noise(90)},
		{"OpenAI key", "%s", "sk-proj-" + noise(60)},
		{"Google key", "%s", "AIza" + noise(35)},
		{"npm token", "%s", "npm_" + noise(36)},
		{"PyPI token", "%s", "pypi-AgE" + noise(70)},
		{"private key", "-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----", noise(64) + "\n" + noise(30)},
		{"password in a URL", "postgres://app:%s@db/app", noise(14)},
		{"assigned secret", `"apiKey": "%s",`, noise(32)},
		{"assigned secret", "DB_PASSWORD=%s", noise(20)},
		{"assigned secret", "client_secret: %s", fmt.Sprintf("%x", sha256.Sum256(nil))},
	} {
		want := Hit{"a", 2, c.kind, c.value, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(c.value)))[:19]}
		if got := added("\n" + fmt.Sprintf(c.layout, c.value)); len(got) != 1 || got[0] != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestIgnoresLookalikes(t *testing.T) {
	for _, text := range []string{
		`password = "hunter2"`, `password: password123`, `secret = "s3cr3t-test"`, `postgres://u:changeme@db`,
		`postgres://u:${DB_PASSWORD}@db`, `password = "correct-horse-battery-staple"`, `password = "MyGreatHorse2024!"`,
		"AKIAIOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("x", 36), "ghp_0123456789abcdefghijklmnopqrstuvwxyz",
		`token = "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d"`, `"integrity": "sha512-` + noise(86) + `"`,
		"example.org/token v1.0.0 h1:" + noise(43) + "=", `publicKey = "` + noise(44) + `"`,
		"key := ed25519.NewKeyFromSeed(seed)", `secret = "AWS_SECRET_ACCESS_KEY_V2"`,
		"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----", "\x00ghp_" + noise(36),
	} {
		if hits := added(text); len(hits) > 0 {
			t.Errorf("%q gives %v", text, hits)
		}
	}
}

func TestAMovedValueIsNotNew(t *testing.T) {
	moved, fresh := "ghp_"+noise(36), "npm_"+noise(36)
	hits := Scan([]diff.File{{Path: "a", Old: []byte("x " + moved)}, {Path: "b", New: []byte(moved + "\n" + fresh)}})
	if len(hits) != 1 || hits[0].Value != fresh {
		t.Errorf("got %v", hits)
	}
}

func BenchmarkScan(b *testing.B) {
	text := strings.Repeat("value := table[key] // a line with a clue\nand then a line that has none at all\n", 20000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		added(text)
	}
}
