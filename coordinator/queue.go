package coordinator

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/coordinator/gate"
	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/task"
)

// depth is how many submissions are tried at once.
const depth = 32

// queue is the merge queue. Each submission is tried on top of those ahead of
// it that are expected to land, all at the same time. A verdict counts only
// when its submission is first and was tried on the tip itself.
type queue struct {
	c      *Coordinator
	poked  chan struct{}
	trials map[task.ID]*trial
	trying sync.WaitGroup
}

// trial is one run of the gate.
type trial struct {
	gate.Case
	candidate land.Candidate
	cancel    context.CancelFunc

	done    chan struct{}
	verdict gate.Verdict
	err     error
}

func (t *trial) over() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// promising reports whether those behind should be tried on top of this one.
func (t *trial) promising() bool {
	if t.over() {
		return t.err == nil && t.verdict.Lands()
	}
	return t.candidate.Commit != "" && t.Task.Last().Account.Passed
}

func newQueue(c *Coordinator) *queue {
	return &queue{c: c, poked: make(chan struct{}, 1), trials: map[task.ID]*trial{}}
}

func (q *queue) poke() {
	select {
	case q.poked <- struct{}{}:
	default:
	}
}

func (q *queue) run(ctx context.Context) {
	defer q.trying.Wait()
	for {
		if err := q.step(ctx); err != nil && ctx.Err() == nil {
			// Trying again could loop for ever. If this fails too, Broken tells.
			_ = q.c.writer.own(func(s *core.State) error { s.Halt(err.Error()); return nil })
		}
		select {
		case <-q.poked:
		case <-ctx.Done():
			return
		}
	}
}

// step brings the trials into line with the state, and acts on their verdicts.
func (q *queue) step(ctx context.Context) error {
	q.c.line.Lock()
	defer q.c.line.Unlock()
	for {
		var line core.Line
		var cases []gate.Case
		err := q.c.writer.own(func(s *core.State) error {
			line, cases = s.Line(), gate.Cases(s, depth)
			return nil
		})
		if err != nil {
			return err
		}
		landing := slices.ContainsFunc(cases, func(c gate.Case) bool { return c.Task.Landing != nil })
		cases = slices.DeleteFunc(cases, func(c gate.Case) bool { return c.Task.Landing != nil || line.Halted != "" })
		if err := q.arrange(ctx, line.Tip, cases); err != nil {
			return err
		}
		if len(cases) > 0 {
			// A trial may end at any moment, so its parent is looked at only now.
			if first := q.trials[cases[0].Task.Spec.ID]; first.over() && first.Parent == line.Tip {
				delete(q.trials, first.Task.Spec.ID)
				if err := q.c.conclude(ctx, first); err != nil {
					return err
				}
				continue
			}
		}
		if landing {
			return q.c.deliver(ctx)
		}
		return nil
	}
}

// arrange keeps the trials that are still the right ones, and starts the rest.
func (q *queue) arrange(ctx context.Context, parent task.GitID, cases []gate.Case) error {
	wanted := map[task.ID]bool{}
	var ahead []string
	for _, c := range cases {
		id := c.Task.Spec.ID
		wanted[id] = true
		c.Parent = parent
		c.StandIn(ahead)
		t := q.trials[id]
		if t == nil || !reflect.DeepEqual(t.Case, c) {
			if t != nil {
				t.cancel()
			}
			var err error
			if t, err = q.try(ctx, c); err != nil {
				delete(q.trials, id)
				return err
			}
			q.trials[id] = t
		}
		if t.promising() {
			parent, ahead = t.candidate.Commit, append(ahead, c.Task.Spec.Checks...)
		}
	}
	for id, t := range q.trials {
		if !wanted[id] {
			t.cancel()
			delete(q.trials, id)
		}
	}
	return nil
}

func (q *queue) try(ctx context.Context, c gate.Case) (*trial, error) {
	candidate, err := q.c.mirror.Propose(ctx, &c.Task, c.Parent)
	if err != nil {
		return nil, err
	}
	t := &trial{Case: c, candidate: candidate, done: make(chan struct{})}
	ctx, t.cancel = context.WithCancel(ctx)
	q.trying.Go(func() {
		defer t.cancel()
		t.verdict, t.err = gate.Try(ctx, q.c.checker(c.Policy, c.Task.Last().Queued), c, candidate)
		close(t.done)
		q.poke()
	})
	return t, nil
}
