package check

import (
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rogpeppe/go-internal/txtar"
)

func count(t *testing.T, output string) string {
	t.Helper()
	var c counter
	_, err := io.Copy(&c, iotest.OneByteReader(strings.NewReader(output)))
	must(t, err)
	if n := c.total(); n != nil {
		return strconv.Itoa(*n)
	}
	return "none"
}

func TestRecordedRunners(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/runners.txtar")
	must(t, err)
	byEnding := map[string]string{
		"pass": "2", "fail": "2", "none": "0", "missing": "0", "nofile": "0", "nodir": "0", "load": "none", "build": "none", "panic": "none",
	}
	recorded := map[string]string{}
	for _, f := range archive.Files {
		recorded[f.Name] = string(f.Data)
		_, ending, _ := strings.Cut(f.Name, "-")
		want := byEnding[ending]
		if f.Name == "go-pass" || f.Name == "go-fail" {
			want = "none"
		}
		if got := count(t, string(f.Data)); got != want {
			t.Errorf("%s: got %s, want %s, from:\n%s", f.Name, got, want, f.Data)
		}
	}
	var all string
	for _, name := range []string{"bats-pass", "nodetap-fail", "gov-pass", "pytest-fail", "unittest-pass", "go-pass", "cargo-pass"} {
		all += recorded[name]
	}
	if got := count(t, all); got != "12" {
		t.Errorf("several runners: got %s, want 12", got)
	}
}

// These are written by hand, not recorded.
func TestOtherOutput(t *testing.T) {
	const surefire = "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s <<< FAILURE! - in ATest\n[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1\n"
	const unloaded = "\n0 examples, 0 failures, 1 error occurred outside of examples"
	for output, want := range map[string]string{
		"[INFO]  T E S T S\n" + surefire: "2",
		surefire:                         "none", // with -q, a passing run prints nothing
		"[INFO] No tests to run.":        "0",
		"3 tests completed, 1 failed":    "none",
		"> No tests found for given includes: [A](--tests filter)": "0",
		"3 examples, 1 failure, 1 pending":                         "2",
		"  cannot load such file -- ./spec/a_spec.rb" + unloaded:   "0",
		"  cannot load such file -- cart" + unloaded:               "none",
		"\x1b[32m3 passed\x1b[0m, 1 failed\r\n2 passed, 0 failed":  "6",
		"9 passed, 1 failed\n1 failed, 1 passed in 0.01s":          "2",
		strings.Repeat("x", 3*maxLine) + "\n0 passed, 0 failed":    "0",
		"go: warning: \"./a/...\" matched no packages":             "0",
		"ok 1 - no plan\n12 files checked in 0.3s":                 "none",
		"": "none",
	} {
		if got := count(t, output); got != want {
			t.Errorf("%.200q: got %s, want %s", output, got, want)
		}
	}
}
