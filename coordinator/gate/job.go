package gate

import (
	"context"
	"slices"

	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
)

// Bench is what the gate works with.
type Bench struct {
	Mirror *land.Mirror
	Check  Checker
	Critic Critic
}

// Job is checks to run on a clean checkout.
type Job struct {
	land.Snapshot
	Checks []api.Check
	// Fresh refuses to take an earlier pass for an answer.
	Fresh bool
}

// Checker has a verifier run a job.
type Checker func(context.Context, Job) (api.CheckRun, error)

// Why a check was run, as a proof words it.
const (
	forTask     = "task"
	forProject  = "project"
	forLanded   = "landed"
	forRevert   = "revert"
	forOriginal = "original"
)

// Commands makes checks of shell commands.
func Commands(commands []string) []api.Check {
	var checks []api.Check
	for _, command := range commands {
		checks = append(checks, api.Check{Command: command})
	}
	return checks
}

// OwnChecks returns a task's commands, and then its assertions on what they produce.
func OwnChecks(spec task.Spec) []api.Check {
	checks := Commands(spec.Checks)
	for _, a := range spec.Assertions {
		checks = append(checks, api.Check{Command: a.String(), Assertion: &a})
	}
	return checks
}

// distinct joins lists of checks, keeping the first of each.
func distinct(lists ...[]api.Check) []api.Check {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(c api.Check) bool {
		defer func() { seen[c.Command] = true }()
		return seen[c.Command]
	})
}

// Passed reports whether set-up worked and every decisive check was run and passed.
func Passed(checks []api.Check, run api.CheckRun) bool { return failure(checks, run) == nil }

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
