package core

import (
	"fmt"
	"maps"
	"slices"

	"github.com/towpath/towpath/internal/task"
)

// Suspension is a pause that only the operator ends.
type Suspension struct {
	task.Target
	// Since is the event that began it.
	Since task.Seq `json:"since"`
}

// resolve checks a target. A pool's name that no pool has may be a runner's.
func (s *State) resolve(t task.Target) (task.Target, error) {
	if t.Pool != "" && s.pools[t.Pool] == nil {
		t = task.Target{Runner: t.Pool}
	}
	if t.Runner != "" && s.runners[t.Runner] == nil {
		return t, task.Refuse(task.NotFound, "there is no pool or runner %q; `towpath status` lists them", t.Runner)
	}
	return t, nil
}

// Suspend keeps new work from a pool, a runner or everyone. Attempts that are
// under way go on.
func (s *State) Suspend(t task.Target) error {
	t, err := s.resolve(t)
	if err == nil && !slices.ContainsFunc(s.project.Suspended, func(p Suspension) bool { return p.Target == t }) {
		s.emit("", &Suspended{t})
	}
	return err
}

// Suspended is the operator's pause.
type Suspended struct{ task.Target }

// Kind implements [Body].
func (*Suspended) Kind() Kind { return "suspended" }

func (b *Suspended) apply(s *State, e Event) {
	s.project.Suspended = append(slices.Clip(s.project.Suspended), Suspension{b.Target, e.Seq})
	s.woken = allClasses // overflow runners may now work
}

// Continue ends the operator's pauses of a target. For a pool it also ends any
// throttle or stop, and for a runner its time on the bench. For everything, it
// passes the checkpoint and gives stopped pools another try.
func (s *State) Continue(t task.Target) error {
	t, err := s.resolve(t)
	if err != nil {
		return err
	}
	s.emit("", &Continued{t})
	if p := s.pools[t.Pool]; p != nil && (p.Stopped || p.PausedUntil.After(s.origin.At)) {
		s.emit("", &Paused{Pool: p.Name, Cause: p.Cause, Setbacks: 1})
	}
	if t == (task.Target{}) {
		s.Restart(slices.Sorted(maps.Keys(s.runners)))
	}
	return nil
}

// Continued ends the operator's pauses.
type Continued struct{ task.Target }

// Kind implements [Body].
func (*Continued) Kind() Kind { return "continued" }

func (b *Continued) apply(s *State, _ Event) {
	everything := b.Target == task.Target{}
	covered := func(r *Runner) bool { return r != nil && (r.Name == b.Runner || r.Pool == b.Pool) }
	s.project.Suspended = slices.DeleteFunc(slices.Clone(s.project.Suspended), func(p Suspension) bool {
		return everything || p.Target == b.Target || covered(s.runners[p.Runner])
	})
	for _, r := range s.runners {
		if covered(r) && r.Benched {
			r := s.touchRunner(r.Name)
			r.Verdicts, r.Benched = nil, false
		}
	}
	if everything {
		s.project.Unchecked = 0
	}
	s.woken = allClasses
}

// suspension returns the operator's pause that holds r back, or nil. A nil r is a person.
func (s *State) suspension(r *Runner) *Suspension {
	for i, p := range s.project.Suspended {
		if p.Target == (task.Target{}) || r != nil && (p.Runner == r.Name || p.Pool == r.Pool) {
			return &s.project.Suspended[i]
		}
	}
	return nil
}

func (p Suspension) String() string {
	return fmt.Sprintf("you paused %s; `towpath resume` goes on", p.Target)
}

// AtCheckpoint says that as many tasks have landed as the operator wanted to see first, or "".
func (p Project) AtCheckpoint() string {
	if n := p.Policy.Checkpoint; n > 0 && p.Unchecked >= n {
		return fmt.Sprintf("checkpoint: %d tasks have landed; look with `towpath review --landed`, then `towpath resume` or `towpath run` goes on", p.Unchecked)
	}
	return ""
}

// PassCheckpoint lets work go on, if it has reached the checkpoint.
func (s *State) PassCheckpoint() {
	if s.project.AtCheckpoint() != "" {
		s.emit("", &CheckpointPassed{})
	}
}

// CheckpointPassed starts the count to the next checkpoint.
type CheckpointPassed struct{}

// Kind implements [Body].
func (*CheckpointPassed) Kind() Kind     { return "checkpoint" }
func (*CheckpointPassed) String() string { return "passed" }

func (*CheckpointPassed) apply(s *State, _ Event) {
	s.project.Unchecked, s.woken = 0, allClasses
}
