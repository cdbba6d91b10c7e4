package packet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/towpath/towpath/coordinator/gate/diff"
	"github.com/towpath/towpath/internal/task"
)

// addition is the declarations that a landed dependency added to one file.
type addition struct {
	by         task.ID
	path, text string
}

// interfaces reads what the dependencies added, from one diff of them all.
func (e *explorer) interfaces(ctx context.Context, landed []Dependency) ([]addition, error) {
	if len(landed) == 0 {
		return nil, nil
	}
	var input strings.Builder
	owners := map[task.GitID]task.ID{}
	for _, d := range landed {
		fmt.Fprintln(&input, d.Commit, d.Parent)
		owners[d.Commit] = d.ID
	}
	// With ">" for added lines, no line of a file can pass for a header.
	args := []string{"diff-tree", "--stdin", "-r", "-p", "-U0", "--no-renames", "--output-indicator-new=>", "--"}
	out, _, err := e.head(ctx, maxOutput, input.String(), slices.Concat(args, e.languages.pathspecs())...)
	if err != nil {
		return nil, err
	}
	var all []addition
	var current addition
	var added strings.Builder
	finish := func() {
		p := current.path
		if text := e.languages.of(p).outline(added.String()); text != "" && plain(p) && e.rules.Kind(p) != diff.Test &&
			!task.CoversAny(e.copied, p) && unquotable(p, added.String()) == "" {
			all = append(all, addition{current.by, p, text})
		}
		current.path = ""
		added.Reset()
	}
	for line := range strings.Lines(out) {
		if code, ok := strings.CutPrefix(line, ">"); ok {
			added.WriteString(code)
		} else if file, ok := strings.CutPrefix(line, "+++ "); ok {
			finish()
			current.path = strings.TrimPrefix(strings.TrimRight(file, "\t\n"), "b/")
		} else if id, ok := owners[task.GitID(strings.TrimSuffix(line, "\n"))]; ok {
			finish()
			current.by = id
		}
	}
	finish()
	return all, nil
}

func (w *writer) interfaces(all []addition, room int) {
	if len(all) == 0 {
		return
	}
	w.paragraph("## What this task's dependencies declared when they landed")
	var rest []string
	for _, a := range all {
		if w.Len()+len(a.text) <= room {
			w.code(a.path, ", from "+string(a.by), a.text)
		} else {
			rest = append(rest, "`"+a.path+"`")
		}
	}
	if len(rest) > maxFiles {
		rest = append(rest[:maxFiles], fmt.Sprintf("and %d more", len(rest)-maxFiles))
	}
	if len(rest) > 0 {
		w.paragraph("Not quoted: %s.", strings.Join(rest, ", "))
	}
}
