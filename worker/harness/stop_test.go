package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/task"
)

// The agents in this file are scripts that print recordings, whole or altered.

const hang = "; sleep 30; touch waited"

// playing runs script with $R set to the folder of the harness's recordings.
func playing(t *testing.T, h config.Harness, script string) config.Agent {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join("testdata", "recordings", string(h)))
	if err != nil {
		t.Fatal(err)
	}
	a := scripted(t, h, script)
	a.Env = map[string]string{"R": dir, "CODEX_HOME": t.TempDir()}
	return a
}

// withRollout logs a recorded rollout, changed by a sed script, and prints the run's first line.
func withRollout(name, change string) string {
	return `F="$R/` + name + `"; D="$CODEX_HOME/sessions/2027/01/02"; mkdir -p "$D"
sed '` + change + `' "$F.rollout" > "$D/rollout-0-$(head -1 "$F.stdout" | cut -d'"' -f8).jsonl"; head -1 "$F.stdout"`
}

func windows(short, weekly float64) []task.Quota {
	return []task.Quota{quota(5*time.Hour, short, 1798902000), quota(168*time.Hour, weekly, 1799244000)}
}

func TestQuota(t *testing.T) {
	if r := replay(t, "claude", "success_subscription", "0"); !reflect.DeepEqual(r.Quota, windows(0.42, 0.2)) {
		t.Errorf("claude reported %+v", r.Quota)
	}
	codex := func(name string) Result {
		return mustRun(t, playing(t, config.Codex, withRollout(name, "")+`; tail -n +2 "$F.stdout"`), session(t))
	}
	if r := codex("usage_limit"); r.ResetAt.Format(time.TimeOnly) != "15:12:34" || r.Overage {
		t.Errorf("at its limit, codex ended %+v", r.Ending)
	}
	r := codex("usage_limit_other_day")
	if !reflect.DeepEqual(r.Quota, windows(0.61, 1)) || !reflect.DeepEqual(r.Tokens, &task.Tokens{Input: 1200, Output: 40}) || r.ResetAt.Unix() != 1799244000 {
		t.Errorf("at its weekly limit, codex ended %+v", r.Ending)
	}
}

func TestOverageStopsAFlatRateAgent(t *testing.T) {
	for h, script := range map[config.Harness]string{
		config.Claude: `head -3 "$R/success_paid_overage.stdout"`,
		config.Codex:  withRollout("success_subscription", `s/43\.0/100/; s/"has_credits":false/"has_credits":true/`),
	} {
		r := mustRun(t, playing(t, h, script+hang), sessionThatMustNotWait(t))
		if r.Outcome != task.Throttled || !r.Overage || r.ResetAt.Unix() != 1798902000 || r.Tokens == nil {
			t.Errorf("%s ended %+v", h, r.Ending)
		}
		a := playing(t, h, script+`; sleep 0.2; tail -1 "$R/success_edit.stdout"`)
		a.Metered = true
		if r := mustRun(t, a, session(t)); r.Outcome != task.Done || !r.Overage {
			t.Errorf("metered, %s ended %+v", h, r.Ending)
		}
	}
}

func TestASavedKeyStopsAFlatRateAgent(t *testing.T) {
	const script = `sed s/ANTHROPIC_API_KEY/apiKeyHelper/ "$R/success_edit.stdout"`
	if r := mustRun(t, playing(t, config.Claude, script+hang), sessionThatMustNotWait(t)); r.Outcome != task.AuthFailure || !strings.Contains(r.Detail, "metered = true") {
		t.Errorf("ended %+v", r.Ending)
	}
	a := playing(t, config.Claude, script)
	a.Metered = true
	if r := mustRun(t, a, session(t)); r.Outcome != task.Done {
		t.Errorf("metered, it ended %+v", r.Ending)
	}
}

func TestOpencodeIsNotWaitedFor(t *testing.T) {
	for script, want := range map[string]string{
		`cat "$R/usage_limit.stderr" >&2`: "throttled: ended while waiting",
		`sed 's/The usage.*reached/Rate limit. Try again in 3h/' "$R/usage_limit.stderr" >&2`:                   "throttled: ended while waiting",
		`for i in $(seq 20); do sed 's/"stop"/"unknown"/' "$R/success_no_edit.stdout"; done`:                    "run_limit: stopped in a loop",
		`for i in $(seq 20); do cat "$R/killed.stdout"; done`:                                                   "run_limit: stopped in a loop",
		`for i in $(seq 20); do sed "s/hello/$i/" "$R/killed.stdout"; done; cat "$R/success_edit.stdout"; exit`: "done",
	} {
		r := mustRun(t, playing(t, config.Opencode, script+hang), sessionThatMustNotWait(t))
		if got := string(r.Outcome) + ": " + r.Detail; !strings.HasPrefix(got, want) {
			t.Errorf("%s\nended %s, want %s", script, got, want)
		}
	}
}

func sessionThatMustNotWait(t *testing.T) Session {
	s := session(t)
	t.Cleanup(func() {
		if _, err := os.Stat(filepath.Join(s.Dir, "waited")); err == nil {
			t.Error("the agent was not stopped")
		}
	})
	return s
}

func TestALostRefreshIsRetriedOnce(t *testing.T) {
	for second, want := range map[string]task.Outcome{"success_edit": task.Done, "token_expired": task.AuthFailure} {
		s := session(t)
		r := mustRun(t, playing(t, config.Codex, `N=token_expired; test -e runs && N=`+second+`; printf x >> runs; cat "$R/$N.stdout"`), s)
		if runs, _ := os.ReadFile(filepath.Join(s.Dir, "runs")); r.Outcome != want || len(runs) != 2 {
			t.Errorf("ended %s after %d runs, want %s", r.Outcome, len(runs), want)
		}
	}
}

func TestAStoppedRunReportsWhatItUsed(t *testing.T) {
	for h, script := range map[config.Harness]string{
		config.Claude:   `grep -v modelUsage "$R/success_subscription.stdout"`,
		config.Codex:    withRollout("success_subscription", ""),
		config.Opencode: `cat "$R/killed.stdout"`,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		log, s := lines{on: func(line []byte) {
			if string(line) == "printed" {
				cancel()
			}
		}}, session(t)
		s.Log = &log
		r, err := Run(ctx, playing(t, h, script+"; echo printed"+hang), s)
		cancel()
		if !errors.Is(err, context.Canceled) || r.Tokens == nil || r.Tokens.Input < 1200 || (len(r.Quota) == 2) != ReportsQuota(h) {
			t.Errorf("%s gave %+v, %v", h, r.Ending, err)
		}
	}
}

func TestOpencodeGetsNoProviderKey(t *testing.T) {
	got := environment(config.Agent{Harness: config.Opencode}, []string{"NEW_PROVIDER_API_KEY=a", "HF_TOKEN=b", "LANG=C"})
	if !reflect.DeepEqual(got, []string{"LANG=C"}) {
		t.Errorf("it got %q", got)
	}
}
