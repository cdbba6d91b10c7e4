package gate

import (
	"context"
	"slices"

	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/proof"
)

// Job is commands to run on a clean checkout.
type Job struct {
	land.Snapshot
	Checks []api.Check
	// Fresh refuses to take an earlier pass for an answer.
	Fresh bool
}

// Checker has a verifier run a job.
type Checker func(context.Context, Job) (api.CheckRun, error)

// Passed reports whether set-up worked and every decisive check was run and passed.
func Passed(checks []api.Check, run api.CheckRun) bool {
	return run.Setup == nil && len(run.Results) == len(checks) && failure(checks, run) == nil
}

// failure returns the command that a run failed on, or nil.
func failure(checks []api.Check, run api.CheckRun) *task.Result {
	if run.Setup != nil {
		return run.Setup
	}
	for i, check := range checks {
		switch {
		case i >= len(run.Results) || run.Results[i].Command != check.Command:
			return &task.Result{Command: check.Command, Stopped: "the verifier did not run it"}
		case check.Decisive && !run.Results[i].Passed():
			return &run.Results[i]
		}
	}
	return nil
}

// twice runs a job, and once more in a fresh checkout if it fails. It returns
// the last run, and the command that failed only the first time.
func (check Checker) twice(ctx context.Context, job Job) (run api.CheckRun, flaky string, err error) {
	if run, err = check(ctx, job); err != nil || Passed(job.Checks, run) {
		return run, "", err
	}
	first := failure(job.Checks, run)
	if run, err = check(ctx, job); err == nil && first != nil && Passed(job.Checks, run) {
		flaky = first.Command
	}
	return run, flaky, err
}

// Why a check was run, as a proof words it.
const (
	forTask    = "task"
	forProject = "project"
	forLanded  = "landed"
)

// plan lists the checks for the merged tree, each once, cheapest first.
func (t *trial) plan() (checks []api.Check, purposes []string) {
	add := func(commands []string, purpose string) {
		for _, command := range commands {
			if !slices.ContainsFunc(checks, func(c api.Check) bool { return c.Command == command }) {
				decisive := purpose != forProject || !slices.Contains(t.Pending, command)
				checks, purposes = append(checks, api.Check{Command: command, Decisive: decisive}), append(purposes, purpose)
			}
		}
	}
	add(t.own(), forTask)
	add(t.StandIns, forLanded)
	add(t.Policy.Checks, forProject)
	return checks, purposes
}

// own returns the task's checks. A task that has none, where nothing binds yet,
// can only be proven by turning the pending checks green.
func (t *trial) own() []string {
	if len(t.Task.Spec.Checks) == 0 && len(t.Pending) == len(t.Policy.Checks) {
		return t.Pending
	}
	return t.Task.Spec.Checks
}

// checkMerged runs every check on the candidate.
func (t *trial) checkMerged(ctx context.Context) error {
	checks, purposes := t.plan()
	if len(checks) == 0 {
		t.find(task.CheckFailed, "", "the task no longer has a check")
		return nil
	}
	run, flaky, err := t.check.twice(ctx, Job{Snapshot: t.candidate.Snapshot, Checks: checks})
	if err != nil {
		return err
	}
	if failed := failure(checks, run); failed != nil {
		return t.blame(ctx, failed, run.Setup != nil)
	}
	for i, r := range run.Results[:len(checks)] {
		c := witnessed(run, r, t.candidate.Tree, purposes[i])
		c.Pending, c.Flaky = !checks[i].Decisive && !r.Passed(), r.Command == flaky
		t.verdict.Checks = append(t.verdict.Checks, c)
		if r.Passed() && slices.Contains(t.Policy.Checks, r.Command) {
			t.verdict.Passed = append(t.verdict.Passed, r.Command)
		}
	}
	return nil
}

func witnessed(run api.CheckRun, r task.Result, tree task.GitID, purpose string) proof.Check {
	return proof.Check{
		Command: r.Command, Purpose: purpose, Tree: string(tree), ExitCode: r.ExitCode,
		OutputSHA256: r.OutputSHA256, Verifier: run.Verifier, Sandbox: string(run.Sandbox),
	}
}

// blame decides whether a failure is the change's or was there before it.
func (t *trial) blame(ctx context.Context, failed *task.Result, inSetup bool) error {
	binding := slices.Contains(t.Policy.Checks, failed.Command) && !slices.Contains(t.Pending, failed.Command)
	if inSetup || binding || !slices.Contains(t.own(), failed.Command) {
		// An earlier check may build what this one needs, so all of its kind run.
		var commands []string
		switch {
		case inSetup:
		case !binding:
			commands = t.StandIns
		default:
			commands = t.Policy.Checks
		}
		health, err := Survey(ctx, t.check, t.candidate.Parent, commands)
		if err != nil {
			return err
		}
		if health.Setup != nil || health.fails(failed.Command) {
			if !binding && health.Setup == nil {
				// The base has outdated a landed task's check, so it cannot stand in.
				t.StandIns = slices.DeleteFunc(slices.Clone(t.StandIns), health.fails)
				return t.checkMerged(ctx)
			}
			t.verdict.Tip = &health
			return nil
		}
	}
	what := "the check"
	if inSetup {
		what = "set-up"
	}
	t.find(task.CheckFailed, failed.Output, "%s %s", what, failed)
	return nil
}
