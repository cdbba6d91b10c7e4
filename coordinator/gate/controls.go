package gate

import (
	"bytes"
	"context"
	"slices"

	"github.com/towpath/towpath/coordinator/gate/diff"
	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
)

// weigh runs the revert test and the original test, to learn what the passing
// checks show about this change.
func (t *trial) weigh(ctx context.Context) error {
	checks := t.evidenceChecks()
	reverted, restored := t.variants()
	var failing []task.Result
	if len(t.changes) > 0 && (!t.needsNoProof() || len(t.Task.Spec.Checks) > 0) {
		health, err := t.control(ctx, forRevert, t.candidate.Parent, reverted, checks)
		if err != nil {
			return err
		}
		failing = slices.DeleteFunc(health.failures(), func(r task.Result) bool { return r.Stopped != "" })
		t.doubt(checks, health, failing)
	}

	// With every check file as on the base, the original test is the merged run.
	original := Health{CheckRun: api.CheckRun{Results: t.verdict.Results}}
	if len(restored) > 0 {
		var err error
		if original, err = t.originalTest(ctx, checks, restored); err != nil {
			return err
		}
	}
	if len(restored) < len(reverted) || len(failing) == 0 {
		return nil // a check file that the change wrote has a part in every pass
	}
	if len(reverted) > 0 {
		// What failed may have been a new test, so ask the base itself.
		passing := slices.DeleteFunc(slices.Clone(checks), func(c api.Check) bool { return !original.shows(c.Command) })
		if len(passing) == 0 {
			return nil
		}
		base, err := Survey(ctx, t.bench.Check, t.candidate.Parent, checks)
		if err != nil {
			return err
		}
		failing = slices.DeleteFunc(base.failures(), func(r task.Result) bool { return r.Stopped != "" })
	}
	// A check that found nothing to run on the base is satisfied by any stub.
	if slices.ContainsFunc(failing, func(r task.Result) bool { return !ranNone(r) && original.shows(r.Command) }) {
		t.verdict.Evidence = task.Given
	}
	return nil
}

// evidenceChecks are the task's own checks, or else the project-wide ones that pass.
func (t *trial) evidenceChecks() []api.Check {
	if own := OwnChecks(t.Task.Spec); len(t.Task.Spec.Checks) > 0 {
		return own
	}
	return append(Commands(t.verdict.Passed), OwnChecks(t.Task.Spec)...)
}

// needsNoProof reports whether the operator's type for the task waives [task.Unproven].
func (t *trial) needsNoProof() bool {
	only := func(kinds ...diff.Kind) bool {
		return len(t.paths(func(c land.Change) bool {
			checksOnly, _ := t.rules.Split(c.File)
			inlineTests := slices.Contains(kinds, diff.Test) && c.New != nil && bytes.Equal(checksOnly, c.New) && !bytes.Equal(c.Old, c.New)
			return !slices.Contains(kinds, t.rules.Kind(c.Path)) && !inlineTests
		})) == 0
	}
	switch t.Task.Spec.Type {
	case task.Docs:
		return only(diff.Docs)
	case task.Test:
		return only(diff.Test, diff.Docs)
	}
	return t.Task.Spec.Type == task.Check && len(t.changes) == 0
}

// variants returns the edits that put only the check files' changes on the
// parent, and those that take them out of the candidate again.
func (t *trial) variants() (reverted, restored []land.Edit) {
	keep := t.keptInOriginal()
	for _, c := range t.changes {
		apply, undo := land.Edit{Path: c.Path, Entry: c.After}, land.Edit{Path: c.Path, Entry: c.Before}
		if !t.rules.Kind(c.Path).IsCheck() {
			checksOnly, codeOnly := t.rules.Split(c.File)
			if same(checksOnly, c.Old) && same(codeOnly, c.New) {
				continue
			}
			apply, undo = with(c, checksOnly), with(c, codeOnly)
		}
		if reverted = append(reverted, apply); !keep(c) {
			restored = append(restored, undo)
		}
	}
	return reverted, restored
}

// with is the edit that gives a changed file some content.
func with(c land.Change, content []byte) land.Edit {
	switch {
	case same(content, c.Old):
		return land.Edit{Path: c.Path, Entry: c.Before}
	case same(content, c.New):
		return land.Edit{Path: c.Path, Entry: c.After}
	}
	return land.Edit{Path: c.Path, Entry: land.Entry{Mode: "100644"}, Content: append([]byte{}, content...)}
}

func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// keptInOriginal says which check files the original test leaves as the change
// wrote them: those that the operator lets it change, and new tests where the
// operator's own commands or type for the task call for them.
func (t *trial) keptInOriginal() func(land.Change) bool {
	var run, inspected []string
	for _, command := range t.Task.Spec.Checks {
		r, i := diff.Named(command)
		run, inspected = append(run, r...), append(inspected, i...)
	}
	wanted := t.Task.Spec.Type == task.Test && t.needsNoProof() || len(t.paths(func(c land.Change) bool {
		return t.rules.Kind(c.Path).IsCheck() && (c.Old == nil && slices.Contains(run, c.Path) || slices.Contains(inspected, c.Path))
	})) > 0
	adds := func(c land.Change) bool { return c.Old == nil || t.rules.OnlyAddsTests(c.File) }
	suites := t.rules.NewSuites(t.Task.Spec.Checks, land.Files(t.changes))
	rewritten := t.paths(func(c land.Change) bool { return !adds(c) && !task.CoversAny(t.Task.Spec.ChangesTests, c.Path) })
	return func(c land.Change) bool {
		// Beside the restored file that it left, a moved test would be declared twice.
		clashes := slices.ContainsFunc(rewritten, func(file string) bool { return diff.BuiltTogether(file, c.Path) })
		return task.CoversAny(t.Task.Spec.ChangesTests, c.Path) || wanted && adds(c) && !clashes || c.Old == nil && task.CoversAny(suites, c.Path)
	}
}

// control runs checks on a variant of a commit, and notes them for the proof.
func (t *trial) control(ctx context.Context, purpose string, from land.Snapshot, edits []land.Edit, checks []api.Check) (Health, error) {
	variant, err := t.bench.Mirror.Vary(ctx, from, edits)
	if err != nil {
		return Health{}, err
	}
	health, err := Survey(ctx, t.bench.Check, variant, checks)
	t.verdict.Controls = append(t.verdict.Controls, health.Witnesses(purpose)...)
	return health, err
}

func ranNone(r task.Result) bool { return r.Tests != nil && *r.Tests == 0 }

// doubt finds the work unproven if the revert test does not tell it from the base.
func (t *trial) doubt(checks []api.Check, revert Health, failing []task.Result) {
	if t.needsNoProof() {
		return
	}
	for _, now := range t.verdict.Results {
		i := slices.IndexFunc(failing, func(r task.Result) bool { return r.Command == now.Command && r.Tests != nil && *r.Tests > 0 })
		switch {
		case !slices.ContainsFunc(checks, func(c api.Check) bool { return c.Command == now.Command }):
			continue
		case ranNone(now):
			t.find(task.Unproven, now.Output, "`%s` passes, but ran no test", now.Command)
		case i >= 0 && now.Tests == nil:
			t.find(task.Unproven, now.Output, "`%s` passes, but no longer says how many tests ran; it ran %d when it failed", now.Command, *failing[i].Tests)
		case i >= 0 && *now.Tests < *failing[i].Tests:
			t.find(task.Unproven, now.Output, "`%s` passes with %d tests, but ran %d when it failed", now.Command, *now.Tests, *failing[i].Tests)
		default:
			continue
		}
		return
	}
	programs := t.paths(func(c land.Change) bool { return c.New != nil && t.rules.MayBeProgram(c.Path) })
	switch stopped := revert.failures(); {
	case len(failing) > 0:
	case revert.Setup != nil:
		t.find(task.Unproven, revert.Setup.Output, "the revert test could not run: set-up %s", revert.Setup)
	case len(stopped) > 0:
		t.find(task.Unproven, stopped[0].Output, "the revert test gave no answer: %s", stopped[0])
	case len(programs) > 0:
		t.find(task.Unproven, "", "it writes %s, which a check runs and so counts as part of the check; if that is the program under test, "+
			"give its exact path under Likely files, or have every check that runs it compare its output", list(programs))
	default:
		t.find(task.Unproven, "", "the checks pass without the change too, so they say nothing about it")
	}
}

// originalTest runs the new code against the base's check files.
func (t *trial) originalTest(ctx context.Context, checks []api.Check, restored []land.Edit) (Health, error) {
	// A test that was rewritten may belong to none of the task's own checks.
	rewritten := slices.ContainsFunc(t.changes, func(c land.Change) bool {
		return c.Old != nil && !t.rules.OnlyAddsTests(c.File) && slices.ContainsFunc(restored, func(e land.Edit) bool { return e.Path == c.Path })
	})
	if rewritten {
		checks = distinct(checks, Commands(t.verdict.Passed))
	}
	health, err := t.control(ctx, forOriginal, t.candidate.Snapshot, restored, checks)
	if err != nil || task.HasFinding(t.verdict.Findings, task.TestsChanged) {
		return health, err
	}
	if health.Setup != nil {
		t.find(task.TestsChanged, health.Setup.Output, "with the base's check files, set-up %s", health.Setup)
		return health, nil
	}
	// The new code has a say in the output, so only the base can confirm that
	// a check had no test to run.
	var base Health
	if rewritten && slices.ContainsFunc(health.failures(), ranNone) {
		if base, err = Survey(ctx, t.bench.Check, t.candidate.Parent, checks); err != nil {
			return health, err
		}
	}
	if failed := slices.DeleteFunc(health.failures(), func(r task.Result) bool { return ranNone(r) && !base.ranSome(r.Command) }); len(failed) > 0 {
		t.find(task.TestsChanged, failed[0].Output, "with the base's check files, %s", failed[0])
	}
	return health, nil
}
