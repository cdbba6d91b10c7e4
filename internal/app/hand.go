package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/towpath/towpath/coordinator/ledger"
	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker"
	"github.com/towpath/towpath/worker/checkout"
)

func (a *App) hands() *worker.Worker { return a.worker(api.Operator, a.Actor) }

// Claim leases a task to the actor, or the next one if id is empty.
func (a *App) Claim(ctx context.Context, id task.ID, ceiling task.Ceiling) (worker.Claim, error) {
	if err := a.prepare(ctx); err != nil {
		return worker.Claim{}, err
	}
	if err := errors.Join(a.recoverRunners(ctx), a.tidyClaims(ctx, id)); err != nil {
		return worker.Claim{}, err
	}
	want := api.Want{Ceiling: ceiling}
	if id != "" {
		want.Only = []task.ID{id}
	}
	return a.hands().Claim(ctx, want)
}

// tidyClaims frees the checkouts of the actor's earlier claims that are over.
// One whose task may be claimed now is saved first, with any edits made since.
func (a *App) tidyClaims(ctx context.Context, claiming task.ID) error {
	me := a.operator().Identity()
	checkouts, err := a.yard.Tenanted(func(t *checkout.Tenant) bool {
		if t.Holder != me {
			return false
		}
		now, err := a.Task(ctx, t.Task)
		return err == nil && (now.State == task.Landed || now.State == task.Closed ||
			now.State == task.Ready && (claiming == "" || claiming == t.Task))
	})
	for _, c := range checkouts {
		_, failed := a.hands().HandIn(ctx, c, task.Released)
		if failed == nil || task.Refused(failed, task.LeaseLost) || !exists(c.Dir) {
			failed = a.hands().Leave(ctx, c)
		}
		err = errors.Join(err, failed)
		c.Close()
	}
	return err
}

// claimed returns the actor's latest claim on a task, and its checkout if that
// still exists. The caller closes the checkout.
func (a *App) claimed(ctx context.Context, id task.ID) (task.Attempt, *checkout.Checkout, error) {
	t, err := a.Task(ctx, id)
	if err != nil {
		return task.Attempt{}, nil, err
	}
	for _, attempt := range slices.Backward(t.Attempts) {
		if !attempt.ByHand() || attempt.Runner != a.Actor {
			continue
		}
		found, err := a.yard.Tenanted(func(t *checkout.Tenant) bool { return t.Fence == attempt.Fence })
		if len(found) == 0 {
			return attempt, nil, err
		}
		return attempt, found[0], nil
	}
	return task.Attempt{}, nil, task.Refuse(task.Forbidden, "%s has not claimed %s, which is %s (%s)", a.Actor, id, t.State, t.Why)
}

func noCheckout(id task.ID, attempt task.Attempt) error {
	if attempt.Outcome != "" {
		return task.Refuse(task.LeaseLost, "your claim on %s has ended as %s; `towpath show %[1]s` says more", id, attempt.Outcome)
	}
	return task.Refuse(task.Failed, "the checkout of %s is gone or in use by another command; `towpath release %[1]s` gives the task back", id)
}

// Renew extends a claim, if its checkout holds something new.
func (a *App) Renew(ctx context.Context, id task.ID) (api.BeatReply, error) {
	attempt, c, err := a.claimed(ctx, id)
	if c == nil {
		return api.BeatReply{}, cmp.Or(err, noCheckout(id, attempt))
	}
	defer c.Close()
	return a.hands().Renew(ctx, c)
}

// Release gives a claimed task back. Its work is kept for the next attempt.
func (a *App) Release(ctx context.Context, id task.ID) error {
	attempt, c, err := a.claimed(ctx, id)
	if err != nil {
		return err
	}
	if c != nil {
		defer c.Close()
	}
	if c != nil && exists(c.Dir) {
		_, err = a.hands().HandIn(ctx, c, task.Released)
	} else {
		report := api.Report{Hold: api.Hold{Task: id, Fence: attempt.Fence}, Account: task.Account{Ending: task.Ending{Outcome: task.Released}}}
		_, err = api.Pull.Call(ctx, a.operator(), api.PullRequest{Report: &report})
	}
	if c == nil || err != nil {
		return err
	}
	return a.hands().Leave(ctx, c)
}

// Submit hands in a claim's work, has it verified, and returns the task once
// there is a verdict. Calling it again waits for the same verdict.
func (a *App) Submit(ctx context.Context, id task.ID) (Explained, *task.Attempt, error) {
	attempt, c, err := a.claimed(ctx, id)
	if c != nil {
		defer c.Close()
	}
	queued := attempt.Queued != 0 && attempt.Outcome == ""
	if err != nil || c == nil && !queued {
		return Explained{}, nil, cmp.Or(err, noCheckout(id, attempt))
	}
	if err := a.prepare(ctx); err != nil {
		return Explained{}, nil, err
	}
	if !queued {
		late, err := a.hands().HandIn(ctx, c, task.Done)
		if err != nil {
			return Explained{}, nil, err
		}
		if late {
			return Explained{}, nil, task.Refuse(task.LeaseLost,
				"your claim on %s has ended, so this work cannot land; it is saved, and `towpath claim %[1]s` carries on from it", id)
		}
	}
	t, err := a.await(ctx, id, attempt.Fence)
	if err != nil {
		return t, nil, err
	}
	if c != nil && t.State == task.Landed {
		err = a.hands().Leave(ctx, c)
	}
	return t, t.Attempt(attempt.Fence), err
}

// await runs verifiers until an attempt has left the merge queue.
func (a *App) await(ctx context.Context, id task.ID, fence task.Fence) (t Explained, err error) {
	err = a.withCrew(ctx, func(ctx context.Context, _ *crew) error {
		return a.until(ctx, func() (bool, error) {
			var halted string
			err := a.view(ctx, func(v *ledger.View) error {
				r, err := v.Task(id)
				if err == nil {
					t, err = a.explain(v, r)
				}
				halted = v.Project.Line.Halted
				return err
			})
			switch {
			case err != nil || t.Attempt(fence).Outcome != "":
				return true, err
			case halted != "":
				return true, task.Refuse(task.Failed, "landing has stopped: %s", halted)
			}
			return false, nil
		})
	})
	return t, err
}
