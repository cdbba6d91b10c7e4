package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
)

// Health is how set-up and some checks fare on a commit that has already landed.
type Health struct {
	// Setup is the set-up command that failed, if one did.
	Setup   *task.Result
	Results []task.Result
}

// Survey runs commands on a commit, afresh. One counts as failing only if it
// fails twice.
func Survey(ctx context.Context, check Checker, on land.Snapshot, commands []string) (Health, error) {
	job := Job{Snapshot: on, Fresh: true}
	for _, command := range commands {
		job.Checks = append(job.Checks, api.Check{Command: command})
	}
	run, err := check(ctx, job)
	first := Health{run.Setup, run.Results}
	if err != nil || first.Setup == nil && !slices.ContainsFunc(commands, first.fails) {
		return first, err
	}
	run, err = check(ctx, job)
	for i, r := range first.Results {
		if r.Passed() && i < len(run.Results) {
			run.Results[i] = r
		}
	}
	return Health{run.Setup, run.Results}, err
}

func (h Health) fails(command string) bool {
	return slices.ContainsFunc(h.Results, func(r task.Result) bool { return r.Command == command && !r.Passed() })
}

// Problem says what about the tip keeps anything from landing, or "".
func (h Health) Problem(line core.Line) string {
	if h.Setup != nil {
		return fmt.Sprintf("set-up %s on %s, with no task's change; fix it, or `setup` in towpath.toml, then type `towpath run`\n%s",
			h.Setup, line.Tip.Short(), h.Setup.Output)
	}
	for _, r := range h.Results {
		if !r.Passed() && slices.Contains(line.Binding, r.Command) {
			return fmt.Sprintf("the project-wide check %s on the tip %s itself, where it used to pass; no attempt is charged; fix the cause, then type `towpath run`\n%s",
				r, line.Tip.Short(), r.Output)
		}
	}
	return ""
}

// Record stores the health of the tip: the queue halts on a [Health.Problem],
// and any other project-wide check that fails is pending.
func (h Health) Record(s *core.State) {
	var passed, failed []string
	for _, r := range h.Results {
		if r.Passed() {
			passed = append(passed, r.Command)
		} else {
			failed = append(failed, r.Command)
		}
	}
	s.Survey(passed, failed)
	s.Halt(h.Problem(s.Line()))
}
