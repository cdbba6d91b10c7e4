// Package gate decides whether a submission may land.
//
// [Cases] lists what waits, and [Try] judges one of them on its merged tree.
// The gate trusts only git objects, the operator's words and a verifier's
// results: no command comes from the submitted tree, and nothing that the agent
// or its runner said counts as evidence.
package gate

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/proof"
)

// Case is everything that a verdict depends on. Equal cases get equal verdicts,
// flaky checks aside.
type Case struct {
	Task   task.Record
	Policy task.Policy
	// Parent is the commit that the work is merged onto.
	Parent task.GitID
	// Pending are the project-wide checks that have never passed. While there are
	// any, StandIns has the checks of the tasks that are in Parent.
	Pending, StandIns []string
}

// Cases returns the first submissions of the merge queue, with no Parent.
func Cases(s *core.State, limit int) []Case {
	queue := s.Queue(limit)
	if len(queue) == 0 {
		return nil
	}
	shared := Case{Policy: s.Policy(), Pending: s.Line().Pending(s.Policy().Checks)}
	if len(shared.Pending) > 0 {
		shared.StandIns = s.LandedChecks()
	}
	cases := make([]Case, len(queue))
	for i, record := range queue {
		cases[i] = shared
		cases[i].Task = record
	}
	return cases
}

// StandIn adds the checks of tasks that are ahead in the queue.
func (c *Case) StandIn(checks []string) {
	if len(c.Pending) > 0 {
		c.StandIns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.StandIns, checks))))
	}
}

// Current reports whether the task and the policy are still as they were.
func (c *Case) Current(s *core.State) bool {
	record, err := s.Task(c.Task.Spec.ID)
	return err == nil && reflect.DeepEqual(record, c.Task) && reflect.DeepEqual(s.Policy(), c.Policy)
}

// Verdict is what the gate found.
type Verdict struct {
	Findings []task.Finding
	// Tip is set if what failed also fails without the change. Then there is no
	// verdict on the work.
	Tip *Health

	Evidence task.Evidence
	Checks   []proof.Check
	// Passed are the project-wide checks that passed on the merged tree.
	Passed []string
}

// Lands reports whether the work may land unattended.
func (v Verdict) Lands() bool { return len(v.Findings) == 0 && v.Tip == nil }

// trial is the gate at work on one case.
type trial struct {
	Case
	candidate land.Candidate
	check     Checker
	verdict   Verdict
}

func (t *trial) find(name task.FindingName, output, format string, args ...any) {
	t.verdict.Findings = append(t.verdict.Findings, task.Finding{Name: name, Detail: fmt.Sprintf(format, args...), Output: output})
}

// Try judges a candidate. An error is towpath's own trouble, and no verdict.
func Try(ctx context.Context, check Checker, c Case, candidate land.Candidate) (Verdict, error) {
	t := &trial{Case: c, candidate: candidate, check: check}
	t.verdict.Evidence = task.SelfTested
	var err error
	switch {
	case len(candidate.Conflicts) > 0:
		t.find(task.Conflict, "", "the change does not merge with what has landed since, in %s", list(candidate.Conflicts))
	case candidate.Tree == candidate.Parent.Tree && c.Task.Spec.Type != task.Check:
		t.find(task.NoChange, "", "the attempt changed no file")
	default:
		err = t.checkMerged(ctx)
	}
	return t.verdict, err
}

// list names a few paths.
func list(paths []string) string {
	const most = 8
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
