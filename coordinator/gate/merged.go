package gate

import (
	"context"
	"slices"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
)

// purpose says why a command is among the checks on the merged tree.
func (t *trial) purpose(command string) string {
	switch {
	case slices.ContainsFunc(OwnChecks(t.Task.Spec), func(c api.Check) bool { return c.Command == command }):
		return forTask
	case slices.Contains(t.StandIns, command) && !t.binds(command):
		return forLanded
	}
	return forProject
}

func (t *trial) binds(command string) bool {
	return slices.Contains(t.Policy.Checks, command) && !slices.Contains(t.Pending, command)
}

// plan lists the checks for the merged tree, the task's own first.
func (t *trial) plan() []api.Check {
	own, others := OwnChecks(t.Task.Spec), Commands(slices.Concat(t.StandIns, t.Policy.Checks))
	checks := distinct(own, others)
	if len(t.Task.Spec.Checks) == 0 {
		checks = distinct(others, own) // then the project's checks make what it asserts on
	}
	// A task with no check, where none binds yet, is proven only by turning them green.
	unbound := len(t.Task.Spec.Checks) == 0 && len(t.Pending) == len(t.Policy.Checks)
	for i, c := range checks {
		checks[i].Decisive = unbound || t.binds(c.Command) || t.purpose(c.Command) != forProject
	}
	return checks
}

// checkMerged runs every check on the candidate, and once more in a fresh
// checkout if one fails.
func (t *trial) checkMerged(ctx context.Context) error {
	job := Job{Snapshot: t.candidate.Snapshot, Checks: t.plan()}
	if len(job.Checks) == 0 {
		t.find(task.CheckFailed, "", "the task no longer has a check")
		return nil
	}
	run, err := t.bench.Check(ctx, job)
	first := failure(job.Checks, run)
	if err == nil && first != nil {
		run, err = t.bench.Check(ctx, job)
	}
	if err != nil {
		return err
	}
	if failed := failure(job.Checks, run); failed != nil {
		return t.blame(ctx, failed, run.Setup != nil)
	}
	v := &t.verdict
	if first != nil {
		v.Flaky = []string{first.Command}
	}
	v.Results = run.Results[:len(job.Checks)]
	v.Witnesses = Health{run, t.candidate.Tree}.Witnesses("")
	for i, r := range v.Results {
		w := &v.Witnesses[i]
		w.Purpose, w.Pending, w.Flaky = t.purpose(r.Command), !r.Passed(), slices.Contains(v.Flaky, r.Command)
		if r.Passed() && slices.Contains(t.Policy.Checks, r.Command) {
			v.Passed = append(v.Passed, r.Command)
		}
	}
	return nil
}

// blame decides whether a failure is the change's or was there before it.
func (t *trial) blame(ctx context.Context, failed *task.Result, inSetup bool) error {
	// An earlier check may build what this one needs, so all of its kind run.
	var kind []string
	standsIn := !inSetup && t.purpose(failed.Command) == forLanded
	if standsIn {
		kind = t.StandIns
	} else if !inSetup && t.binds(failed.Command) {
		kind = t.Policy.Checks
	}
	if inSetup || len(kind) > 0 {
		before, err := Survey(ctx, t.bench.Check, t.candidate.Parent, Commands(kind))
		switch {
		case err != nil:
			return err
		case standsIn && before.fails(failed.Command):
			// The base has outdated a landed task's check, so it cannot stand in.
			t.StandIns = slices.DeleteFunc(slices.Clone(t.StandIns), before.fails)
			return t.checkMerged(ctx)
		case before.Setup != nil || before.fails(failed.Command):
			t.verdict.Tip = &before
			return nil
		}
	}
	what := "the check"
	if inSetup {
		what = "set-up"
	} else if t.purpose(failed.Command) == forProject && !t.binds(failed.Command) {
		what = "the task has no Verification of its own, so it must turn every pending check green, and"
	}
	t.find(task.CheckFailed, failed.Output, "%s %s", what, failed)
	return nil
}
