package core

import (
	"fmt"
	"slices"

	"github.com/towpath/towpath/internal/task"
)

// Queue returns the first tasks of the merge queue, in order.
func (s *State) Queue(limit int) []task.Record {
	var records []task.Record
	for _, n := range s.queue[:min(len(s.queue), limit)] {
		records = append(records, n.copy())
	}
	return records
}

// QueueChanged reports whether the merge queue is worth another look since it
// was last called.
func (s *State) QueueChanged() bool {
	stirred := s.stirred
	s.stirred = false
	return stirred
}

// LandedChecks returns the checks of the landed tasks, each once.
func (s *State) LandedChecks() []string {
	var checks []string
	for _, n := range s.order {
		if n.Landing != nil {
			checks = append(checks, n.Spec.Checks...)
		}
	}
	return union(checks, nil)
}

// inQueue refuses unless the submission that the event queued still waits for
// its verdict.
func (s *State) inQueue(id task.ID, queued task.Seq) error {
	if n := s.tasks[id]; n != nil && n.State == task.Verifying && n.Last().Queued == queued && n.Landing == nil {
		return nil
	}
	return task.Refuse(task.LeaseLost, "that submission of %s is no longer in the merge queue", id)
}

// Judge records the gate's findings against a submission.
func (s *State) Judge(id task.ID, queued task.Seq, findings []task.Finding) error {
	if err := s.inQueue(id, queued); err != nil {
		return err
	}
	s.emit(id, &Judged{Outcome: task.SentBack, Findings: findings})
	return nil
}

// Judged keeps a submission from landing.
type Judged struct {
	Outcome  task.Outcome   `json:"outcome"`
	Findings []task.Finding `json:"findings"`
}

// Kind implements [Body].
func (*Judged) Kind() Kind       { return "judged" }
func (b *Judged) String() string { return fmt.Sprintf("%s: %s", b.Outcome, summary(b.Findings)) }

func (b *Judged) apply(s *State, e Event) {
	n := s.touch(e.Task)
	a := n.Last()
	a.Outcome, a.Findings = b.Outcome, b.Findings
	if slices.ContainsFunc(b.Findings, func(f task.Finding) bool { return f.Name == task.Conflict }) {
		n.Strikes.Mishaps++
	} else {
		s.fail(n, e)
	}
	s.settle(n)
}

// Land records the intent to land a submission. From then on the commit is the
// tip, and [State.Deliver] finishes the landing, after a crash if need be.
func (s *State) Land(id task.ID, queued task.Seq, landing Landing) error {
	if err := s.inQueue(id, queued); err != nil {
		return err
	}
	if l := s.project.Line; landing.Parent != l.Tip || landing.Log.Size != l.Log.Size+1 {
		return task.Refuse(task.Failed, "%s was not checked on the current tip", id)
	}
	s.emit(id, &landing)
	return nil
}

// Landing is a checked commit with its signed proof.
type Landing struct {
	Commit   task.GitID    `json:"commit"`
	Parent   task.GitID    `json:"parent"`
	Evidence task.Evidence `json:"evidence"`
	// Passed are the project-wide checks that passed on the commit.
	Passed []string `json:"passed,omitempty"`
	// Bundle is the proof, byte for byte; Patch is the SHA-256 of its patch.
	Bundle string   `json:"bundle"`
	Patch  string   `json:"patch"`
	Log    ProofLog `json:"log"`
}

// Kind implements [Body].
func (*Landing) Kind() Kind { return "landing" }
func (b *Landing) String() string {
	return fmt.Sprintf("%s, proof %d, evidence %s", b.Commit.Short(), b.Log.Size, b.Evidence)
}

func (b *Landing) apply(s *State, e Event) {
	l := &s.project.Line
	l.Tip, l.Log, l.Binding, l.Surveyed = b.Commit, b.Log, union(l.Binding, b.Passed), union(l.Surveyed, b.Passed)
	s.touch(e.Task).Landing = &task.Landing{Commit: b.Commit, Evidence: b.Evidence, Proof: e.Seq}
}

// Landed finishes a landing.
type Landed struct {
	Commit task.GitID `json:"commit"`
}

// Kind implements [Body].
func (*Landed) Kind() Kind       { return "landed" }
func (b *Landed) String() string { return "as " + b.Commit.Short() }

func (*Landed) apply(s *State, e Event) {
	n := s.touch(e.Task)
	n.Last().Outcome = task.OutcomeLanded
	s.score(n, true, e.At)
	s.shift(n, task.Landed)
}
