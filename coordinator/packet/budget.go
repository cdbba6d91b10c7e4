package packet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/task"
)

const (
	frontierBudget = 24_000
	ceilingBudget  = 6_000
	bytesPerToken  = 3
)

// Budget returns the size in tokens of an agent's largest packet, given its
// packet_tokens, which is 0 if it is not set.
func Budget(setting int, ceiling task.Ceiling) int {
	switch {
	case setting > 0:
		return setting
	case ceiling.Frontier():
		return frontierBudget
	}
	return ceilingBudget
}

// Tokens estimates the size of a text, the same for every model.
func Tokens(text string) int { return (len(text) + bytesPerToken - 1) / bytesPerToken }

// Name names a section.
type Name string

// The sections, in the order of a packet.
const (
	Task        Name = "task"
	Deferred    Name = "deferred"
	Findings    Name = "findings"
	Lessons     Name = "lessons"
	EarlierWork Name = "earlier_work"
	EarlierDiff Name = "earlier_diff"
	Interfaces  Name = "interfaces"
	Files       Name = "files"
	Tests       Name = "tests"
	Importers   Name = "importers"
	Rules       Name = "rules"
	LeftOut     Name = "left_out"
)

// droppable lists the sections that a packet can do without, least useful first.
func droppable() []Name { return []Name{Importers, Tests, EarlierDiff, Interfaces, Lessons, Files} }

// Section is a part of a packet that is kept or dropped whole.
type Section struct {
	Name   Name   `json:"name"`
	Tokens int    `json:"tokens"`
	Text   string `json:"text"`
}

// Dropped is a section that a packet lacks. Tokens is 0 if it was never written.
type Dropped struct {
	Name   Name  `json:"name"`
	Tokens int   `json:"tokens"`
	Why    Cause `json:"why"`
}

// Cause is why a section was dropped.
type Cause string

// The causes.
const (
	OverBudget Cause = "over_budget"
	Overflowed Cause = "context_overflow"
	TimedOut   Cause = "timed_out"
	Unreadable Cause = "unreadable"
)

// add appends a section, unless it is empty.
func (p *Packet) add(name Name, write func(*writer)) {
	var w writer
	if write(&w); w.Len() > 0 {
		p.Sections = append(p.Sections, Section{name, Tokens(w.String()), w.String()})
	}
}

// fit drops sections until the packet is within its budget. One large section
// can push out several small ones before it goes, so those that fit come back.
func (p *Packet) fit() {
	var gone []Name
	fitted := p.without(nil)
	for _, name := range droppable() {
		if Tokens(fitted.Text) > p.Budget {
			gone = append(gone, name)
			fitted = p.without(gone)
		}
	}
	for i := len(gone) - 2; i >= 0; i-- {
		fewer := slices.Concat(gone[:i], gone[i+1:])
		if q := p.without(fewer); Tokens(q.Text) <= p.Budget {
			gone, fitted = fewer, q
		}
	}
	*p = fitted
}

// without returns the finished packet that lacks some sections, and says so.
func (p *Packet) without(gone []Name) Packet {
	q := *p
	q.Sections, q.Dropped = nil, slices.Clone(p.Dropped)
	for _, s := range p.Sections {
		if slices.Contains(gone, s.Name) {
			q.Dropped = append(q.Dropped, Dropped{s.Name, s.Tokens, OverBudget})
		} else {
			q.Sections = append(q.Sections, s)
		}
	}
	var items []string
	for _, d := range q.Dropped {
		items = append(items, strings.ReplaceAll(fmt.Sprintf("%s: %s", d.Name, d.Why), "_", " "))
	}
	q.add(LeftOut, func(w *writer) { w.section("Left out of this packet", items) })
	for _, s := range q.Sections {
		q.Text += s.Text
	}
	return q
}
