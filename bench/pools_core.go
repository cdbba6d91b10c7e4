package main

import (
	"slices"
	"strconv"
	"time"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/internal/task"
)

// editEvery is how often a simulated agent has a new tree to show.
const editEvery = 2 * time.Minute

// coreScheduler is the real core, with slots that act as a runner's do: one
// that finds nothing sleeps until the core wakes a class within its ceiling.
type coreScheduler struct {
	state  *core.State
	now    time.Duration
	slots  []*slot
	asleep map[*slot]bool
	fences map[*slot]task.Fence
}

func jobID(job int) task.ID { return task.ID("T" + strconv.Itoa(job)) }

func date(t time.Duration) time.Time { return time.Unix(0, 0).UTC().Add(t) }

func newCoreScheduler(w workload) (*coreScheduler, error) {
	c := &coreScheduler{state: core.Restore(core.Snapshot{}), asleep: map[*slot]bool{}, fences: map[*slot]task.Fence{}}
	var runners []task.Terms
	for _, p := range w.plans {
		runners = append(runners, p.Terms)
	}
	var entries []task.Entry
	for i, j := range w.jobs {
		spec := task.Spec{ID: jobID(i), Title: "Simulated", Type: task.Feature, Priority: "medium", Risk: j.risk, Checks: []string{"test"}}
		for _, pre := range j.after {
			spec.DependsOn = append(spec.DependsOn, jobID(pre))
		}
		entries = append(entries, task.Entry{Line: i + 1, Spec: spec})
	}
	c.as("").Configure(task.Policy{Lease: time.Hour, Liveness: time.Minute, AcceptFloor: 0.5, MinVerdicts: 5, ReviewCap: 10}, runners)
	c.state.Rebase("main", "base", "base")
	_, err := c.state.Import("backlog.md", entries, core.ImportOptions{})
	return c, err
}

// as ends the last request, as the coordinator does, and begins an actor's next.
func (c *coreScheduler) as(actor string) *core.State {
	c.wake()
	c.state.Events()
	c.state.Begin(core.Origin{At: date(c.now), Actor: actor})
	return c.state
}

func (c *coreScheduler) wake() {
	woken := c.state.Woken()
	for _, s := range c.slots {
		if slices.ContainsFunc(woken, s.Ceiling.Allows) {
			delete(c.asleep, s)
		}
	}
}

func (c *coreScheduler) advance(now time.Duration, slots []*slot) error {
	c.now, c.slots = now, slots
	for _, s := range slots {
		if s.job == idle {
			continue
		}
		tree := task.GitID(strconv.Itoa(int((now - s.started) / editEvery)))
		if err := c.as(s.Name).Heartbeat(jobID(s.job), c.fences[s], true, tree); err != nil {
			return err
		}
	}
	c.as("").Tick()
	return nil
}

func (c *coreScheduler) pull(s *slot) (int, error) {
	if c.wake(); c.asleep[s] {
		return idle, nil
	}
	id, err := c.as(s.Name).Pull(core.Want{})
	if task.Refused(err, task.NotEligible) {
		c.asleep[s] = true
		return idle, nil
	} else if err != nil {
		return idle, err
	}
	r, err := c.state.Task(id)
	if err != nil {
		return idle, err
	}
	c.fences[s] = r.Last().Fence
	return strconv.Atoi(string(id[1:]))
}

func (c *coreScheduler) report(s *slot, end task.Ending) error {
	return c.as(s.Name).Report(jobID(s.job), c.fences[s], task.Account{Ending: end}, "work", nil)
}

func (c *coreScheduler) throttled(s *slot, reset time.Duration) error {
	return c.report(s, task.Ending{Outcome: task.Throttled, ResetAt: date(reset)})
}

func (c *coreScheduler) submitted(s *slot) error { return c.report(s, task.Ending{Outcome: task.Done}) }

func (c *coreScheduler) land(job int) error {
	r, err := c.as("").Task(jobID(job))
	if err != nil {
		return err
	}
	line := c.state.Line()
	commit := core.Signed{Commit: task.GitID(r.Spec.ID), Parent: line.Tip, Log: core.ProofLog{Size: line.Log.Size + 1}}
	err = c.state.Land(r.Spec.ID, r.Last().Queued, core.Landing{Signed: commit})
	c.state.Deliver(core.Delivered{Commit: commit.Commit})
	return err
}
