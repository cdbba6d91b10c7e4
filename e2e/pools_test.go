package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

// planAgents is [project.plan] for a test that writes its own agents' tables.
func (p *project) planAgents(top, agents string, items ...item) {
	p.t.Helper()
	p.plan(settings{}, items...)
	p.write("towpath.toml", fmt.Sprintf("%s\n[env]\nSIGNALS = %q\n[sandbox]\nwrite = [%[2]q]\n%s\n", top, p.signals, agents))
	p.commit("Name the agents")
}

// scriptedAgent is the table of an agent that is a shell script.
func scriptedAgent(name, keys, script string) string {
	return fmt.Sprintf("[agents.%s]\n%s\ncommand = '''\n%s%s\n'''\n", name, keys, prelude, script)
}

// throttleFor ends a script as a usage limit does.
func throttleFor(d time.Duration) string {
	return fmt.Sprintf(`echo '{"retry_after_s": %g}'; exit 75`, d.Seconds())
}

// says waits for a process to print something.
func (c *process) says(text string) {
	c.p.t.Helper()
	c.until("it said "+text, func() bool { return strings.Contains(c.output(), text) })
}

type tokenCount struct{ Input, Output int64 }

type poolAttempt struct {
	Pool, Outcome  string
	Started, Ended time.Time
	Spillover      bool
	Tokens         tokenCount
}

func (p *project) attempts(id string) []poolAttempt {
	p.t.Helper()
	var r struct {
		Task struct{ Attempts []poolAttempt }
	}
	must(p.t, json.Unmarshal([]byte(p.towpath("show", id, "--json").stdout.String()), &r))
	return r.Task.Attempts
}

// standing is what `status --json` says of pools and runners.
type standing struct {
	Pools []struct {
		Name        string
		PausedUntil time.Time `json:"paused_until"`
	}
	Runners []struct {
		Name       string
		AcceptRate float64 `json:"accept_rate"`
		Verdicts   int
		Benched    bool
	}
}

func (p *project) standing() (s standing) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.towpath("status", "--json").stdout.String()), &s))
	return s
}

func (s standing) pausedUntil(pool string) time.Time {
	for _, p := range s.Pools {
		if p.Name == pool {
			return p.PausedUntil
		}
	}
	return time.Time{}
}

func (s standing) record(runner string) string {
	for _, r := range s.Runners {
		if r.Name == runner {
			return fmt.Sprintf("%g of %d, benched %t", r.AcceptRate, r.Verdicts, r.Benched)
		}
	}
	return "no such runner"
}

func TestAnotherPoolFinishesAThrottledTaskFromItsSavedWork(t *testing.T) {
	p := newProject(t)
	// Each of the four slots takes one task. Pool a is throttled in one of its two,
	// and its other slot comes free while the other pools are still busy.
	const started = `touch "$SIGNALS/started-$TOWPATH_TASK"; `
	limited := started + `
for id in T1 T2 T3 T4; do await started-$id; done
if mkdir "$SIGNALS/limit"; then
	printf %s "$TOWPATH_TASK" > "$SIGNALS/throttled"
	echo "begun by a" > "$TOWPATH_TASK.txt"
	` + throttleFor(time.Hour) + `
fi
await paused; ` + solve
	other := started + `await go; echo solved >> "$TOWPATH_TASK.txt"`
	ids := []string{"T1", "T2", "T3", "T4"}
	p.planAgents("judge = 'none'", scriptedAgent("a", "slots = 2", limited)+scriptedAgent("b", "", other)+scriptedAgent("c", "", other), simple(ids...)...)

	run := p.start("run", "backlog.md")
	run.await("throttled")
	run.until("pool a was paused", func() bool { return !p.standing().pausedUntil("a").IsZero() })
	equal(t, "a after the throttle", p.standing().record("a"), "0 of 0, benched false")
	p.signal("paused")
	run.until("a's other task landed", func() bool { return p.standing().record("a") == "1 of 1, benched false" })
	p.signal("go")
	run.exits(0)

	p.wantLanded(ids...)
	id := p.signalled("throttled")
	equal(t, "the throttled task's file", p.git("show", landedBranch+":"+id+".txt"), "begun by a\nsolved")
	if got := p.show(id).outcomes(); got != "throttled landed" {
		t.Fatalf("outcomes of %s: %s", id, got)
	}
	throttled, after := p.attempts(id)[0], p.standing()
	equal(t, "the pause", after.pausedUntil("a").Sub(throttled.Ended), time.Hour)
	var spilled []string
	leases := map[string]int{}
	for _, id := range ids {
		for i, a := range p.attempts(id) {
			leases[a.Pool]++
			if a.Pool == "a" && a.Started.After(throttled.Ended) {
				t.Errorf("pool a started %s during its pause", id)
			}
			if a.Spillover {
				spilled = append(spilled, fmt.Sprint(id, " attempt ", i+1))
			}
		}
	}
	equal(t, "spillovers", strings.Join(spilled, ", "), id+" attempt 2")
	for runner, verdicts := range map[string]int{"a": 1, "b": leases["b"], "c": leases["c"]} {
		equal(t, "the record of "+runner, after.record(runner), fmt.Sprintf("1 of %d, benched false", verdicts))
	}
}

func TestAPauseSurvivesARestart(t *testing.T) {
	p := newProject(t)
	p.plan(settings{agent: throttleFor(time.Hour)}, simple("T1", "T2")...)
	p = p.with("TZ=UTC")
	first := p.start("run", "backlog.md")
	first.says("waiting until")
	until := p.standing().pausedUntil("scripted")
	first.kill().wait()

	second := p.start("run", "backlog.md")
	second.says("waiting until")
	second.interrupt().wait()

	_, waiting, _ := strings.Cut(second.stderr.String(), "waiting until")
	when, _, _ := strings.Cut(waiting, ": ")
	contains(t, when, until.UTC().Format("15:04"))
	equal(t, "the pause", p.standing().pausedUntil("scripted").Sub(p.attempts("T1")[0].Ended), time.Hour)
	equal(t, "outcomes of T1", p.show("T1").outcomes(), "throttled")
	equal(t, "outcomes of T2", p.show("T2").outcomes(), "")
}

func TestRunWaitsForAResetAndCarriesOn(t *testing.T) {
	p := newProject(t)
	const pause = 2 * time.Second
	p.plan(settings{slots: 2, agent: `
if [ ! -e T1.txt ]; then echo begun > T1.txt; ` + throttleFor(pause) + `; fi
echo solved >> T1.txt`}, simple("T1")...)

	p.towpath("run", "backlog.md")

	equal(t, "outcomes", p.show("T1").outcomes(), "throttled landed")
	equal(t, "T1.txt", p.git("show", landedBranch+":T1.txt"), "begun\nsolved")
	attempts := p.attempts("T1")
	if waited := attempts[1].Started.Sub(attempts[0].Ended); waited < pause {
		t.Errorf("the second attempt started %s into a pause of %s", waited, pause)
	}
	equal(t, "spillover", attempts[1].Spillover, false)
}

func TestARunnerThatAlwaysFailsIsBenched(t *testing.T) {
	p := newProject(t)
	// The good runner holds one task while the bad one fails five. Two more
	// become ready at once when it is on the bench.
	ids := []string{"T1", "T2", "T3", "T4", "T5", "T6", "T7", "T8"}
	items := simple(ids...)
	items[6].after, items[7].after = strings.Join(ids[:6], ", "), strings.Join(ids[:6], ", ")
	p.planAgents("judge = 'none'", scriptedAgent("bad", "", `echo wrong > "$TOWPATH_TASK.txt"`)+scriptedAgent("good", "", "await go; "+solve), items...)

	run := p.start("run", "backlog.md")
	run.until("bad was benched", func() bool { return strings.HasSuffix(p.standing().record("bad"), "benched true") })
	p.signal("go")
	run.exits(0)

	p.wantLanded(ids...)
	equal(t, "bad", p.standing().record("bad"), "0 of 5, benched true")
	equal(t, "good", p.standing().record("good"), "1 of 8, benched false")
	leases := map[string]int{}
	for _, id := range ids {
		for _, a := range p.attempts(id) {
			leases[a.Pool]++
		}
	}
	equal(t, "attempts by bad", leases["bad"], 5)
}

func TestNobodyGetsWorkAtTheReviewCap(t *testing.T) {
	p := newProject(t)
	p.plan(settings{top: "protected = ['T1.txt']\ngovernor.review_cap = 1"}, simple("T1", "T2")...)
	p.towpath("import", "backlog.md")
	p.towpath("next", "-q")
	p.claim("T1").write("T1.txt", "solved\n")
	p.start("submit", "T1").wait()
	equal(t, "state", p.show("T1").State, "review")

	next := p.start("next", "-q").exits(3)
	equal(t, "standard output", next.stdout.String(), "")
	contains(t, next.stderr.String(), "review cap")
	contains(t, p.start("run").exits(3).output(), "nobody gets new work")
	equal(t, "outcomes of T2", p.show("T2").outcomes(), "")

	p.towpath("approve", "T1")
	p.towpath("next", "-q")
}
