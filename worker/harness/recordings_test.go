package harness

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/task"
)

func recordedAt() time.Time { return time.Date(2027, 1, 2, 12, 25, 0, 0, time.UTC) }

// replay runs a script that prints a recording, in place of the real CLI.
func replay(t *testing.T, harness, name, exitCode string) Result {
	t.Helper()
	recording, err := filepath.Abs(filepath.Join("testdata", "recordings", harness, name))
	if err != nil {
		t.Fatal(err)
	}
	a := scripted(t, config.Harness(harness), `cat "$RECORDING.stdout" && cat "$RECORDING.stderr" >&2; exit `+exitCode)
	a.Env = map[string]string{"RECORDING": recording}
	return mustRun(t, a, session(t))
}

func TestRecordings(t *testing.T) {
	file, err := os.Open("testdata/recordings/EXPECTED.tsv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	table := csv.NewReader(file)
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if recordings, _ := filepath.Glob("testdata/recordings/*/*.stdout"); err != nil || len(rows)-1 != len(recordings) {
		t.Fatalf("%d rows for %d recordings: %v", len(rows)-1, len(recordings), err)
	}
	for _, row := range rows[1:] {
		harness, name, exitCode, class, reset, tokens := row[0], row[2], row[3], row[4], row[5], row[6]+" "+row[7]
		t.Run(harness+"/"+name, func(t *testing.T) {
			t.Parallel()
			r := replay(t, harness, name, exitCode)
			if string(r.Outcome) != class || (r.Detail == "") != (r.Outcome == task.Done) {
				t.Errorf("ended %s (%q), want %s", r.Outcome, r.Detail, class)
			}
			if r.Outcome == task.AuthFailure && !strings.Contains(r.Detail, "run `"+harness) {
				t.Errorf("detail %q does not say what to run", r.Detail)
			}
			got := "- -"
			if r.Tokens != nil {
				got = fmt.Sprint(r.Tokens.Input, r.Tokens.Output)
			}
			if got != tokens {
				t.Errorf("tokens are %s, want %s", got, tokens)
			}

			wantAt, _ := time.Parse(time.RFC3339, reset)
			wantAfter, _ := time.ParseDuration(reset + "s")
			overage := name == "success_paid_overage"
			if overage {
				wantAt = time.Date(2027, 1, 2, 15, 0, 0, 0, time.UTC)
			}
			if !r.ResetAt.Equal(wantAt) || r.RetryAfter.Truncate(time.Second) != wantAfter || r.Overage != overage {
				t.Errorf("reset at %s, retry after %s, overage %t; want %s, %s, %t", r.ResetAt, r.RetryAfter, r.Overage, wantAt, wantAfter, overage)
			}
		})
	}
}

func TestRecordedAnswerAndModel(t *testing.T) {
	for _, harness := range config.BuiltIn() {
		if r := replay(t, harness, "success_no_edit", "0"); r.Answer != "Which file do you mean?" {
			t.Errorf("%s answered %q", harness, r.Answer)
		}
	}
	if r := replay(t, "claude", "unknown_model", "1"); r.Model != "claude-sonnet-5" {
		t.Errorf("model is %q, want the last one it fell back to", r.Model)
	}
}

func TestExitCodeDoesNotDecide(t *testing.T) {
	for _, harness := range config.BuiltIn() {
		for _, c := range []struct {
			name, exitCode string
			want           task.Outcome
		}{{"success_edit", "1", task.Done}, {"usage_limit", "0", task.Throttled}, {"killed", "0", task.Crashed}, {"killed", "75", task.Crashed}} {
			if r := replay(t, harness, c.name, c.exitCode); r.Outcome != c.want {
				t.Errorf("%s/%s with exit %s ended %s, want %s", harness, c.name, c.exitCode, r.Outcome, c.want)
			}
		}
	}
}
