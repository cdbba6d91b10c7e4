package core

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/task"
)

// Why says in one line why a task is in its state.
func (s *State) Why(id task.ID) string {
	n := s.tasks[id]
	switch n.State {
	case task.Draft:
		return "it has no check: give it a Verification command, or set `checks` in towpath.toml"
	case task.Waiting:
		return s.whyWaiting(n)
	case task.Ready:
		return s.whyReady(n, taker{})
	case task.Leased:
		return "leased to " + n.Last().Runner
	case task.Verifying:
		if cause := s.project.Line.Halted; cause != "" {
			return "it waits in the merge queue, which has stopped"
		}
		return "its checks are being run"
	case task.Review:
		return "held for review: " + summary(n.Last().Findings)
	case task.Blocked:
		a := n.Last()
		last := cmp.Or(a.Reason, summary(a.Findings))
		if last == "" {
			last = (&Ended{Account: a.Account}).String()
		}
		return struckOut(n.Strikes) + "; last: " + last
	case task.Closed:
		return n.Closure.Reason
	}
	return "landed as " + n.Landing.Commit.Short()
}

func summary(findings []task.Finding) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, fmt.Sprintf("%s (%s)", f.Name, f.Detail))
	}
	return strings.Join(parts, ", ")
}

func (s *State) whyWaiting(n *node) string {
	var parts []string
	for _, id := range n.Spec.DependsOn {
		switch pre := s.tasks[id]; {
		case pre.met():
		case pre.State == task.Closed:
			return fmt.Sprintf("it depends on %s, which was dropped: %s", id, pre.Closure.Reason)
		case len(parts) < 5:
			parts = append(parts, fmt.Sprintf("%s (%s)", id, pre.State))
		}
	}
	return "it waits for " + strings.Join(parts, ", ")
}

func (s *State) whyReady(n *node, t taker) string {
	key, holder := s.locks.contested(n)
	switch {
	case holder != nil:
		return fmt.Sprintf("it shares %s with %s, which is %s", key, holder.Spec.ID, holder.State)
	case n.Strikes.Failed >= escalateAfter:
		return fmt.Sprintf("it has failed %d times, so only a runner with no ceiling may take it", n.Strikes.Failed)
	case !n.Spec.Risk.Confirmed:
		return "its risk is unconfirmed, so only a runner with no ceiling may take it"
	case !t.ceiling.Allows(n.Spec.Risk):
		return fmt.Sprintf("its risk (%s) is above the ceiling (%s)", n.Spec.Risk, t.ceiling)
	}
	return fmt.Sprintf("it waits for a runner trusted with %s", n.Spec.Risk)
}

func (s *State) whyNothing(t taker) string {
	var first *node
	if len(t.only) > 0 {
		first = s.tasks[t.only[0]]
	} else {
		for _, l := range s.lanes {
			if n := l.nodes[0]; first == nil || s.compare(n, first) < 0 {
				first = n
			}
		}
	}
	switch {
	case first != nil && first.State == task.Ready:
		return fmt.Sprintf("%s cannot be taken: %s", first.Spec.ID, s.whyReady(first, t))
	case first != nil:
		return fmt.Sprintf("%s is %s: %s", first.Spec.ID, first.State, s.Why(first.Spec.ID))
	case Tally(s.project.Counts) == "":
		return "there are no tasks; `towpath import FILE` adds some"
	}
	return "no task is ready (" + Tally(s.project.Counts) + ")"
}

// Tally words the counts of tasks by state, leaving out the empty states.
func Tally(counts map[task.State]int) string {
	var parts []string
	for _, state := range task.States() {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

// Crew is the workers whose outlook is asked for.
type Crew struct {
	Runners []string
	Only    []task.ID
	// Judging is true if a judge is among them.
	Judging bool
}

// Outlook says whether a crew still has anything to wait for: work that is
// under way, work that it can take now, or work that it can take at the time
// returned. The submissions that stand aside wait for a judge.
func (s *State) Outlook(crew Crew, aside map[task.Seq]bool) (more bool, resume time.Time) {
	moving := s.project.Line.Halted == ""
	if len(s.leases) > len(s.claims) || moving && len(s.Queue(1, aside)) > 0 {
		return true, time.Time{}
	}
	if moving && len(s.queue) > 0 && crew.Judging {
		if resume = s.judgesResume(); resume.IsZero() {
			return true, resume
		}
	}
	for _, name := range crew.Runners {
		t := s.taker(name, Want{Only: crew.Only})
		t.eager = true
		if t.runner == nil || s.pick(t) == nil {
			continue
		}
		switch why, until := s.barred(t.runner); {
		case why == "":
			return true, time.Time{}
		case !until.IsZero() && !t.runner.Benched && (resume.IsZero() || until.Before(resume)):
			resume = until
		}
	}
	return !resume.IsZero(), resume
}

// Assignment is a task and the runner that would take it.
type Assignment struct {
	Task   task.Spec
	Runner string
}

// Rehearse plays the backlog through as if every attempt landed and took the
// same time, and returns who would take what. It ruins the State, so call it on
// one that is thrown away.
func (s *State) Rehearse(runners []string, only []task.ID, limit int) []Assignment {
	var plan []Assignment
	for {
		round := len(plan)
		for progress := true; progress; {
			progress = false
			for _, name := range runners {
				s.origin = Origin{At: s.origin.At, Actor: name}
				r := s.runners[name]
				if r == nil || s.busy[name] >= r.Slots || limit > 0 && len(plan) == limit {
					continue
				}
				if id, err := s.Pull(Want{Only: only}); err == nil {
					plan, progress = append(plan, Assignment{s.tasks[id].Spec, name}), true
				}
			}
		}
		if round == len(plan) {
			return plan
		}
		for _, a := range plan[round:] {
			s.tasks[a.Task.ID].Landing = &task.Landing{}
			s.shift(s.tasks[a.Task.ID], task.Landed)
		}
	}
}
