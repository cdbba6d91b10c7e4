package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/coordinator/gate"
	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/proof"
)

// holdLine keeps the tip still for as long as some checks take.
func (c *Coordinator) holdLine() (release func()) {
	c.reworking.Add(1)
	c.line.Lock()
	return func() {
		c.line.Unlock()
		c.reworking.Add(-1)
		c.queue.poke()
	}
}

// prove checks a commit that is no new work, and signs p about it.
func (c *Coordinator) prove(ctx context.Context, policy task.Policy, candidate land.Candidate, check gate.Recheck, p proof.Predicate) (core.Signed, error) {
	check.Snapshot, check.Project = candidate.Snapshot, policy.Checks
	v, err := gate.Confirm(ctx, gate.Bench{Mirror: c.mirror, Check: c.checker(policy, 0)}, check)
	if err != nil {
		return core.Signed{}, err
	}
	p.Checks = append(witnesses(v.Witnesses), p.Checks...)
	return c.sign(ctx, candidate, v.Passed, p)
}

// catchUp merges the base into the line, if both have moved. A merge that
// conflicts or fails its checks halts landing.
func (c *Coordinator) catchUp(ctx context.Context, _ core.Origin, _ api.None) (api.None, error) {
	defer c.holdLine()()
	course, err := c.follow(ctx)
	if err != nil || course.Merge == "" {
		return api.None{}, err
	}
	var (
		policy   task.Policy
		line     core.Line
		unmerged []task.Record
	)
	err = c.writer.own(func(s *core.State) error {
		policy, line, unmerged = s.Policy(), s.Line(), s.Unmerged()
		return nil
	})
	if err != nil || line.Halted != "" {
		return api.None{}, err
	}
	check := gate.Recheck{Before: course.Merge}
	if len(line.Pending(policy.Checks)) > 0 || len(policy.Checks) == 0 {
		for _, r := range unmerged {
			check.Required = append(check.Required, gate.OwnChecks(r.Spec)...)
		}
	}
	var merge core.Signed
	candidate, err := c.mirror.ProposeMerge(ctx, policy, course)
	if err == nil && len(candidate.Conflicts) > 0 {
		err = task.Refuse(task.Failed, "they conflict in %s", strings.Join(candidate.Conflicts, ", "))
	} else if err == nil {
		merge, err = c.prove(ctx, policy, candidate, check, proof.Predicate{Kind: proof.KindSync})
	}
	if task.Refused(err, task.Failed) {
		cause := fmt.Sprintf("%s has moved and does not go together with %s. On %[1]s, type `git merge %[2]s`, mend it and commit, then type `towpath run`. In the merge, %v", course.Branch, land.Branch, err)
		return api.None{}, c.writer.own(func(s *core.State) error { s.Halt(cause); return nil })
	} else if err != nil {
		return api.None{}, err
	}
	if err := c.writer.own(func(s *core.State) error { return s.Sync(merge, course.Merge) }); err != nil {
		return api.None{}, err
	}
	return api.None{}, c.deliver(ctx)
}

// revert lands the inverse of a task, if the landed tasks that depend on it
// still pass their checks without it.
func (c *Coordinator) revert(ctx context.Context, o core.Origin, q api.RevertRequest) (reply api.RevertReply, err error) {
	defer c.holdLine()()
	var (
		r      task.Record
		policy task.Policy
		line   core.Line
		check  gate.Recheck
	)
	events, err := c.writer.do(o, func(s *core.State) (err error) {
		if r, err = s.Revertible(q.Task); err != nil {
			return err
		}
		policy, line, check.Before = s.Policy(), s.Line(), r.Landing.Parent
		landed := slices.DeleteFunc(s.Dependents(q.Task), func(d task.Record) bool { return d.State != task.Landed })
		// Newest first is the order in which they can be reverted.
		slices.SortFunc(landed, func(a, b task.Record) int { return int(b.Landing.Proof - a.Landing.Proof) })
		for _, d := range landed {
			reply.Dependents, check.Required = append(reply.Dependents, d.Spec.ID), append(check.Required, gate.OwnChecks(d.Spec)...)
		}
		return nil
	})
	if err == nil && len(events) == 0 {
		reverted := core.Reverted{Reason: q.Reason, Redo: q.Redo, Took: q.Took}
		if reverted.Signed, err = c.proveInverse(ctx, policy, &r, line.Tip, check, q.Reason); err != nil {
			return reply, cannotRevert(q.Task, reply.Dependents, err)
		}
		events, err = c.writer.do(o, func(s *core.State) error { return s.Revert(q.Task, reverted) })
	}
	if _, reverted, ok := core.Find[*core.Reverted](events); ok {
		reply.Commit, err = reverted.Commit, c.deliver(ctx)
	}
	return reply, err
}

func (c *Coordinator) proveInverse(ctx context.Context, policy task.Policy, r *task.Record, tip task.GitID, check gate.Recheck, reason string) (core.Signed, error) {
	candidate, err := c.mirror.ProposeInverse(ctx, policy, r, tip, reason)
	if err != nil {
		return core.Signed{}, err
	}
	if len(candidate.Conflicts) > 0 {
		return core.Signed{}, task.Refuse(task.Failed, "later work conflicts in %s; revert that first, or mend it in a new task", strings.Join(candidate.Conflicts, ", "))
	}
	p := proof.Predicate{Kind: proof.KindRevert, Task: stated(r.Spec), Events: proof.Events{First: int64(r.Landing.Proof)}}
	return c.prove(ctx, policy, candidate, check, p)
}

func cannotRevert(id task.ID, dependents []task.ID, cause error) error {
	if len(dependents) == 0 || !task.Refused(cause, task.Failed) {
		return fmt.Errorf("cannot revert %s: %w", id, cause)
	}
	var names []string
	for _, d := range dependents {
		names = append(names, string(d))
	}
	return fmt.Errorf("cannot revert %s; first revert the landed tasks that depend on it (%s). Without it, %w", id, strings.Join(names, ", "), cause)
}
