package core

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/task"
)

// ImportOptions vary an import.
type ImportOptions struct {
	// Checks are given to the tasks that have none, now and in later imports of the file.
	Checks []string
	// DryRun only counts.
	DryRun bool
}

// Import makes the tasks of one backlog file agree with its entries. Tasks that
// have left the file are closed, not deleted.
func (s *State) Import(source string, entries []task.Entry, o ImportOptions) (Imported, error) {
	emit := s.emit
	if len(o.Checks) == 0 {
		o.Checks = s.project.SourceChecks[source]
	}
	if o.DryRun {
		emit = func(task.ID, Body) {}
	}
	index := make(map[task.ID]int, len(entries))
	for i, e := range entries {
		if first, ok := index[e.ID]; ok {
			return Imported{}, badLine(source, e.Line, "%s is already the id of the task on line %d", e.ID, entries[first].Line)
		}
		index[e.ID] = i
	}
	var gone []*node
	for _, n := range s.order {
		if _, kept := index[n.Spec.ID]; n.Source == source && !kept && n.State != task.Landed && n.State != task.Closed {
			gone = append(gone, n)
		}
	}
	if err := cmp.Or(s.checkOwner(source, entries), checkGone(source, gone), s.checkGraph(source, entries, index)); err != nil {
		return Imported{}, err
	}

	sum := Imported{Source: source, Checks: o.Checks, Dropped: len(gone)}
	for _, e := range entries {
		sum.Edges += len(e.DependsOn)
		spec, n := e.Spec, s.tasks[e.ID]
		if len(spec.Checks) == 0 {
			spec.Checks = o.Checks
		}
		if !spec.Risk.Confirmed {
			spec.Risk = task.Guess(spec.Files)
			if n != nil && n.Scoring != nil && sameButRisk(n.Spec, spec) {
				spec.Risk = n.Spec.Risk // the judge's scores stand while the task does
			}
		}
		switch {
		case n == nil:
			sum.Added++
		case n.Source == source && reflect.DeepEqual(n.Spec, spec) && (n.Closure == nil || !n.Closure.Removed):
			sum.Unchanged++
			continue
		default:
			sum.Updated++
			if n.State == task.Landed && !reflect.DeepEqual(n.Spec, spec) {
				sum.AlreadyLanded = append(sum.AlreadyLanded, e.ID)
			}
		}
		emit(e.ID, &Stated{Spec: spec, Source: source})
	}
	for _, n := range gone {
		emit(n.Spec.ID, &Closed{task.Closure{Removed: true, Reason: "it is no longer in " + source}})
	}
	if sum.Added+sum.Updated+sum.Dropped > 0 {
		emit("", &sum)
	}
	return sum, nil
}

func sameButRisk(a, b task.Spec) bool {
	a.Risk = b.Risk
	return reflect.DeepEqual(a, b)
}

func badLine(source string, line int, format string, args ...any) error {
	return task.Refuse(task.BadInput, "%s:%d: %s", source, line, fmt.Sprintf(format, args...))
}

// checkOwner refuses a second backlog that reuses the ids of another: its tasks
// would be taken for ones that are done. One shared title shows that the file
// is the same backlog under a new name.
func (s *State) checkOwner(source string, entries []task.Entry) error {
	same := map[string]bool{source: true}
	for _, e := range entries {
		if n := s.tasks[e.ID]; n != nil && n.Spec.Title == e.Title {
			same[n.Source] = true
		}
	}
	for _, e := range entries {
		if n := s.tasks[e.ID]; n != nil && !same[n.Source] {
			return badLine(source, e.Line, "duplicate id: %s is already %q in %s; give this file's tasks ids of their own", e.ID, n.Spec.Title, n.Source)
		}
	}
	return nil
}

func checkGone(source string, gone []*node) error {
	for _, n := range gone {
		if !n.open() {
			return task.Refuse(task.BadInput, "%s: %s is no longer in the file, but it has work in state %s; put it back until that work is settled", source, n.Spec.ID, n.State)
		}
	}
	return nil
}

func (s *State) checkGraph(source string, entries []task.Entry, index map[task.ID]int) error {
	for _, e := range entries {
		for _, id := range e.DependsOn {
			if _, here := index[id]; here {
				continue
			}
			if n := s.tasks[id]; n == nil || n.Source == source && !n.met() {
				return badLine(source, cmp.Or(e.DependsLine, e.Line), "%s has an unknown dependency: there is no task %s", e.ID, id)
			}
		}
	}
	cycle := s.findCycle(entries, index)
	if cycle == nil {
		return nil
	}
	// The stored graph has no cycle, so one of these tasks is in the file.
	e := entries[index[cycle[slices.IndexFunc(cycle, func(id task.ID) bool { _, ok := index[id]; return ok })]]]
	var names []string
	for _, id := range cycle[:min(len(cycle), 12)] {
		names = append(names, string(id))
	}
	if len(names) < len(cycle) {
		names = append(names, "…")
	}
	return badLine(source, cmp.Or(e.DependsLine, e.Line), "dependency cycle: %s → %s", strings.Join(names, " → "), cycle[0])
}

// Stated adds a task or restates one. An [Imported] event always follows.
type Stated struct {
	Spec   task.Spec `json:"spec"`
	Source string    `json:"source"`
}

// Kind implements [Body].
func (*Stated) Kind() Kind       { return "stated" }
func (b *Stated) String() string { return b.Spec.Title }

func (b *Stated) apply(s *State, e Event) {
	if s.tasks[e.Task] == nil {
		n := &node{Record: task.Record{Position: len(s.order) + 1}}
		s.tasks[e.Task], s.order = n, append(s.order, n)
	}
	n := s.touch(e.Task)
	if !reflect.DeepEqual(n.Spec, b.Spec) {
		n.Strikes, n.Scoring = task.Strikes{}, nil // a restated task deserves fresh attempts
	}
	n.Spec, n.Source = b.Spec, b.Source
	if n.Closure != nil && n.Closure.Removed {
		n.Closure = nil
	}
}

// Imported ends an import and sums it up.
type Imported struct {
	Source    string   `json:"source"`
	Added     int      `json:"added"`
	Updated   int      `json:"updated"`
	Unchanged int      `json:"unchanged"`
	Dropped   int      `json:"dropped"`
	Edges     int      `json:"edges"`
	Checks    []string `json:"checks,omitempty"`
	// AlreadyLanded are updated tasks that will not be worked on again.
	AlreadyLanded []task.ID `json:"already_landed,omitempty"`
}

// Kind implements [Body].
func (*Imported) Kind() Kind { return "imported" }
func (b *Imported) String() string {
	return fmt.Sprintf("%s: %d added, %d updated, %d dropped", b.Source, b.Added, b.Updated, b.Dropped)
}

func (b *Imported) apply(s *State, _ Event) {
	s.project.Sources = union(s.project.Sources, []string{b.Source})
	if len(b.Checks) > 0 {
		all := map[string][]string{}
		maps.Copy(all, s.project.SourceChecks)
		all[b.Source], s.project.SourceChecks = b.Checks, all
	}
	s.relink()
}

// Closed ends a task without a landing.
type Closed struct{ task.Closure }

// Kind implements [Body].
func (*Closed) Kind() Kind       { return "closed" }
func (b *Closed) String() string { return b.Reason }

func (b *Closed) apply(s *State, e Event) {
	n := s.touch(e.Task)
	n.Closure = &b.Closure
	s.settle(n)
}
