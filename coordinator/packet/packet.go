// Package packet writes what an agent is told about its task.
//
// [Gather] takes what is needed from the state, and [Build] turns it into
// Markdown. A packet holds the operator's words, the gate's findings and check
// output, and earlier diffs. It never holds what an earlier agent said.
package packet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/task"
)

// Brief is what a packet is made from.
type Brief struct {
	Task     task.Record
	Policy   task.Policy
	Line     core.Line
	Deferred []task.Deferred
}

// Gather copies a task's brief out of the state.
func Gather(s *core.State, id task.ID) (*Brief, error) {
	record, err := s.Task(id)
	return &Brief{Task: record, Policy: s.Policy(), Line: s.Line(), Deferred: s.Deferred(record.Spec.Files)}, err
}

// Packet is the prompt for an attempt, and the earlier work that goes with it.
type Packet struct {
	Text string
	// Resume is a commit to start from: the base plus work that was interrupted.
	Resume task.GitID
	// Earlier is a commit that Text refers to, and that is not applied.
	Earlier task.GitID
}

// Build writes the packet for a task's current attempt, or else its next.
func Build(ctx context.Context, m *land.Mirror, b *Brief) (Packet, error) {
	var p Packet
	var w writer
	w.task(b)
	w.findings(b.Task.Attempts)
	err := p.carry(ctx, m, b, &w)
	w.rules()
	p.Text = w.String()
	return p, err
}

type writer struct{ strings.Builder }

func (w *writer) paragraph(format string, args ...any) { fmt.Fprintf(w, format+"\n\n", args...) }

func (w *writer) section(title string, items []string) {
	if len(items) == 0 {
		return
	}
	w.paragraph("## %s", title)
	w.paragraph("- %s", strings.Join(items, "\n- "))
}

// block quotes text in a fence that the text cannot close.
func (w *writer) block(language, text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	w.paragraph("%s%s\n%s\n%[1]s", fence, language, strings.TrimRight(text, "\n"))
}

func (w *writer) spec(spec task.Spec) {
	w.paragraph("# %s: %s", spec.ID, spec.Title)
	w.paragraph("Type: %s. Risk: %s.", spec.Type, spec.Risk)
	if spec.Intent != "" {
		w.paragraph("%s", spec.Intent)
	}
	w.section("Acceptance criteria", spec.Criteria)
	w.section("Scope: the files to change", spec.Files)
	w.section("Tests whose meaning may change", spec.ChangesTests)
	w.section("Non-goals", spec.NonGoals)
}

func (w *writer) task(b *Brief) {
	spec := b.Task.Spec
	w.spec(spec)
	checks, pending := slices.Clone(spec.Checks), b.Line.Pending(b.Policy.Checks)
	for _, check := range b.Policy.Checks {
		if !slices.Contains(checks, check) && (len(spec.Checks) == 0 || !slices.Contains(pending, check)) {
			checks = append(checks, check)
		}
	}
	if len(checks) > 0 {
		w.paragraph("## Checks")
		w.paragraph("These are run on a clean checkout of your change, and must pass:")
		w.block("sh", strings.Join(checks, "\n"))
	}
	var assertions, deferred []string
	for _, a := range spec.Assertions {
		assertions = append(assertions, a.String())
	}
	for _, d := range b.Deferred {
		deferred = append(deferred, fmt.Sprintf("%s (from %s, in %s)", d.Note, d.Task, strings.Join(d.Files[:min(len(d.Files), 8)], ", ")))
	}
	w.section("What the checks must write, since committed copies are removed first", assertions)
	w.section("Also verify", spec.Notes)
	w.section("Deferred findings, to mend if you touch that code", deferred)
}

// shownAttempts is how many earlier attempts a packet tells of.
const shownAttempts = 3

func (w *writer) findings(attempts []task.Attempt) {
	attempts = slices.DeleteFunc(slices.Clone(attempts), func(a task.Attempt) bool { return len(a.Findings) == 0 && a.Reason == "" })
	if len(attempts) == 0 {
		return
	}
	w.paragraph("## Findings on earlier attempts")
	for _, a := range attempts[max(len(attempts)-shownAttempts, 0):] {
		if a.Reason != "" {
			w.paragraph("Attempt %d was rejected by the operator: %s", a.Number, a.Reason)
		}
		for _, f := range a.Findings {
			w.paragraph("Attempt %d, %s: %s.", a.Number, f.Name, f.Detail)
			if f.Output != "" {
				w.block("text", f.Output)
			}
		}
	}
}

func (w *writer) rules() {
	w.section("How to work", []string{
		"Edit the files in the current folder. What you leave there is your submission; you need not commit it. Files that git ignores are left out.",
		"Nobody can answer questions. Where the task is silent, choose what its author would expect.",
		"Do not weaken, skip or delete a test, and change nothing beyond this task.",
	})
}
