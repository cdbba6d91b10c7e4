package check

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/checkout"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withReport(t *testing.T, report string) *checkout.Checkout {
	in := &checkout.Checkout{Dir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(in.Dir, "r.json"), []byte(report), 0o600))
	return in
}

func TestOperators(t *testing.T) {
	in := withReport(t, `{"n": 9007199254740993, "x": 1.0, "s": "café", "nil": null, "none": [], "huge": 1e999999999,
		"runs": [{"ms": 5, "bad": "io"}, {"ms": 20}], "o": {"a": [1, 2]}}`)
	for want, lines := range [][]string{{
		"nil exists", "x not_null", "x equals 1", `o equals {"a":[1.0,2]}`, "n gt 9007199254740992", "x gte 1", "x lte 1e0",
		"runs[*].ms lt 21", "runs[1].ms equals 20", "runs[*].ms contains 5", `s contains "af"`, "o.a contains 2",
		`x not_equals "1"`, "gone not_equals 1", "gone[*].a not_contains 1", "s len_eq 4", "none[*] len_eq 0", "runs len_gte 2",
	}, {
		"gone exists", "runs[2] exists", "runs[*].bad exists", "nil not_null", "n equals 9007199254740992", "x gt 1", "x lt 1",
		"runs[*].ms lt 20", "none[*] lt 1", "s gt 0", "huge lt 1", `runs[*].bad not_contains "io"`, "runs[*].ms not_equals 5",
		"gone contains 1", "gone len_eq 0", "x len_gte 0", "runs len_gte 3", "x near 1", "x equals [1]",
	}} {
		for _, line := range lines {
			f := append(strings.Fields(line), "")
			if r := Assert(in, task.Assertion{File: "r.json", Path: f[0], Op: task.Op(f[1]), Value: task.JSON(f[2])}); r.ExitCode != want || !strings.HasPrefix(r.Output, f[0]+" is ") {
				t.Errorf("%s: %s", r, r.Output)
			}
		}
	}
}

func TestArtifactsThatDoNotCount(t *testing.T) {
	in, elsewhere := withReport(t, `{"a": 1}`), withReport(t, `{"a": 1}`)
	must(t, os.Symlink(elsewhere.Dir, filepath.Join(in.Dir, "link")))
	must(t, ClearArtifacts(in, []task.Assertion{{File: "r.json"}, {File: "link/r.json"}, {File: "gone/r.json"}}))
	if r := Assert(elsewhere, task.Assertion{File: "r.json", Path: "a", Op: task.Exists}); !r.Passed() {
		t.Errorf("a file outside the checkout was touched: %s", r.Output)
	}
	must(t, syscall.Mkfifo(filepath.Join(in.Dir, "pipe"), 0o600))
	must(t, os.WriteFile(filepath.Join(in.Dir, "two"), []byte("{} {}"), 0o600))
	must(t, os.WriteFile(filepath.Join(in.Dir, "big"), make([]byte, maxArtifact+1), 0o600))
	for file, want := range map[string]string{"r.json": "did not write", "link/r.json": "escapes", "pipe": "not a regular file", "two": "not JSON", "big": "larger than"} {
		if r := Assert(in, task.Assertion{File: file, Path: "a", Op: task.NotEquals, Value: "2"}); r.Passed() || !strings.Contains(r.Output, want) {
			t.Errorf("%s: %s", r, r.Output)
		}
	}
}
