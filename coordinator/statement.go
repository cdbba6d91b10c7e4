package coordinator

import (
	"cmp"

	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/proof"
)

// statement is what the proof of a trial that passed says about the work.
func statement(t *trial) proof.Predicate {
	spec, a := t.Task.Spec, t.Task.Last()
	p := proof.Predicate{
		Kind: proof.KindTask,
		Task: &proof.Task{
			ID: string(spec.ID), Title: spec.Title, Intent: spec.Intent, Type: string(spec.Type), Files: spec.Files,
			Criteria: spec.Criteria, NonGoals: spec.NonGoals, Checks: spec.Checks, ChangesTests: spec.ChangesTests,
			Risk: proof.Risk{Blast: int(spec.Risk.Blast), Review: int(spec.Risk.Review), Confirmed: spec.Risk.Confirmed},
		},
		Lease: &proof.Lease{Fence: int64(a.Fence), Attempt: a.Number, Base: string(a.Base), Started: a.Started},
		Runner: &proof.Runner{
			Name: a.Runner, Pool: a.Pool, Harness: a.Account.Harness, Model: a.Account.Model, ByHand: a.ByHand(),
			MaxBlast: int(a.Ceiling.Blast), MaxReviewRisk: int(a.Ceiling.Review),
			Sandbox: string(cmp.Or(a.Account.Sandbox, task.Unconfined)),
		},
		Checks:   t.verdict.Checks,
		Evidence: string(t.verdict.Evidence),
		Events:   proof.Events{First: int64(a.Leased)},
	}
	for _, id := range spec.DependsOn {
		p.Task.DependsOn = append(p.Task.DependsOn, string(id))
	}
	return p
}
