package main

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
)

func results(e app.Exhibit) []task.Result {
	if showing := e.Last().Showing; showing != nil {
		return showing.Results
	}
	return nil
}

// page lays out one piece of work, with the last tail lines of each output.
// Its first line is the title.
func page(e app.Exhibit, i, of int, diff string, tail int) []cell {
	a := e.Last()
	about := fmt.Sprintf("by %s; %s", a.Runner, e.Spec.Risk)
	if e.Landing != nil {
		about += fmt.Sprintf("; landed as %s with evidence %s", e.Landing.Commit.Short(), e.Landing.Evidence)
	} else {
		about += fmt.Sprintf("; work %s; evidence %s; unblocks %s", a.Work.Short(), a.Showing.Evidence, count(e.Unblocks, "task"))
	}
	lines := []cell{{bold, fmt.Sprintf("[%d/%d] %s: %s", i+1, of, e.Spec.ID, e.Spec.Title)}, {faint, about}}
	quote := func(output string) {
		all := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
		for _, line := range all[max(len(all)-tail, 0):] {
			lines = append(lines, cell{faint, "    " + line})
		}
	}
	for _, f := range a.Findings {
		if f.ClearedBy != "" {
			lines = append(lines, cell{faint, fmt.Sprintf("%s, cleared by %s: %s", f.Name, f.ClearedBy, f.Detail)})
			continue
		}
		lines = append(lines, cell{yellow, fmt.Sprintf("%s: %s", f.Name, f.Detail)})
		quote(f.Output)
	}
	if c := a.Critique; c != nil && c.Verdict != "" {
		lines = append(lines, text(fmt.Sprintf("judge %s: %s", c.Judge, c.Reason)))
	}
	for _, criterion := range e.Spec.Criteria {
		lines = append(lines, text("criterion: "+criterion))
	}
	for _, r := range results(e) {
		lines = append(lines, text(r.String()))
		quote(r.Output)
	}
	return append(append(lines, cell{}), diffLines(diff)...)
}

// diffLines colours a diff, and leaves out the headers that repeat a file's name.
func diffLines(diff string) (lines []cell) {
	inHeader := false
	for line := range strings.Lines(diff) {
		s := map[byte]style{'+': green, '-': red, '@': cyan, 'd': bold}[line[0]]
		inHeader = strings.HasPrefix(line, "diff ") || inHeader && s != cyan
		if !inHeader || s != green && s != red && !strings.HasPrefix(line, "index ") {
			lines = append(lines, cell{s, spelled(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))})
		}
	}
	return lines
}

// spelled writes out what [clean] would drop, so that the person sees all that they approve.
func spelled(line string) string {
	var b strings.Builder
	for _, r := range line {
		if steers(r) {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// wrap makes each cell one row of a terminal, and hides nothing. Rows that go on
// from the one above are marked, so that none passes for a line of the diff.
func wrap(cells []cell, width int) (rows []cell) {
	for _, c := range cells {
		line, mark := strings.ReplaceAll(clean(c.text), "\t", "    "), ""
		if ansi.StringWidth(line) > width {
			line = ansi.Wrap(line, width-2, "")
		}
		for row := range strings.SplitSeq(line, "\n") {
			rows, mark = append(rows, cell{c.style, mark + row}), "↪ "
		}
	}
	return rows
}
