package packet

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/towpath/towpath/coordinator/gate/diff"
	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/task"
)

const (
	// exploreLimit is the longest that an agent waits for code to be looked up.
	exploreLimit = 3 * time.Second
	// maxFiles is how many files of each kind are read.
	maxFiles = 40
)

// explorer finds the code that an agent would otherwise have to look for.
type explorer struct {
	tree
	rules     *diff.Rules
	languages languages
	// files and tests are what is read. more counts the files in scope beyond those.
	files, tests []string
	more         int
}

// explore adds the sections that quote code. An agent can do without them, so a
// slow or failing git drops them and does not fail the attempt.
func (p *Packet) explore(ctx context.Context, m *land.Mirror, b *Brief, commit task.GitID) {
	ctx, cancel := context.WithTimeout(ctx, exploreLimit)
	defer cancel()
	lost := func(err error, names ...Name) bool {
		why := Unreadable
		if ctx.Err() != nil {
			why = TimedOut
		}
		for _, name := range names {
			if err != nil {
				p.Dropped = append(p.Dropped, Dropped{Name: name, Why: why})
			}
		}
		return err != nil
	}
	spec := b.Task.Spec
	e := explorer{
		tree:      tree{repo: m.Repo, commit: commit, copied: b.Policy.Recipe.Copy},
		rules:     diff.NewRules(nil, b.Policy.CheckFiles, nil, func(string) []byte { return nil }),
		languages: knownLanguages,
	}
	if added, err := e.interfaces(ctx, b.Landed); !lost(err, Interfaces) {
		p.add(Interfaces, func(w *writer) { w.interfaces(added, p.Budget*bytesPerToken/4) })
	}
	if len(spec.Files) == 0 || lost(e.scope(ctx, spec), Files, Tests, Importers) {
		return
	}
	found, err := e.importers(ctx)
	p.add(Files, func(w *writer) { e.quote(w, "The files in scope", e.files, e.more, p.Budget*bytesPerToken/2) })
	p.add(Tests, func(w *writer) { e.quote(w, "Their tests", e.tests, 0, p.Budget*bytesPerToken/4) })
	if !lost(err, Importers) {
		p.add(Importers, func(w *writer) { w.importers(found, p.Budget*bytesPerToken/8) })
	}
}

// scope finds and reads the files in scope and their tests. Files that the task
// names one by one come before those that a folder or a glob covers.
func (e *explorer) scope(ctx context.Context, spec task.Spec) error {
	if err := e.list(ctx); err != nil {
		return err
	}
	named := slices.Concat(spec.Files, spec.ChangesTests)
	for _, check := range spec.Checks {
		run, _ := diff.Named(check)
		named = append(named, slices.DeleteFunc(run, func(p string) bool { return !e.rules.Kind(p).IsCheck() })...)
	}
	for _, p := range named {
		if e.blobs[p] != "" {
			e.take(p, !task.CoversAny(spec.Files, p))
		}
	}
	for _, p := range e.paths {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if task.CoversAny(spec.Files, p) && !slices.Contains(spec.Files, p) {
			e.take(p, false)
		}
	}
	e.namesakes()
	var modules []string
	for _, p := range e.files {
		if mod := e.goMod(p); mod != "" && !slices.Contains(modules, mod) {
			modules = append(modules, mod)
		}
	}
	return e.read(ctx, slices.Concat(e.files, e.tests, modules))
}

func (e *explorer) take(p string, isTest bool) {
	switch {
	case !isTest && len(e.files) == maxFiles:
		e.more++
	case isTest || e.rules.Kind(p) == diff.Test:
		if len(e.tests) < maxFiles && !slices.Contains(e.tests, p) {
			e.tests = append(e.tests, p)
		}
	case !slices.Contains(e.files, p):
		e.files = append(e.files, p)
	}
}

// namesakes takes, for each file, the nearest test that is named after it.
func (e *explorer) namesakes() {
	subjects, nearest := map[string][]string{}, map[string]string{}
	for _, file := range e.files {
		s := stem(file)
		for _, form := range []string{"%s", "%s_test", "test_%s", "%s.test", "%s.spec", "%s_spec", "%sTest", "%sTests"} {
			subjects[fmt.Sprintf(form, s)] = append(subjects[fmt.Sprintf(form, s)], file)
		}
	}
	for _, p := range e.paths {
		for _, file := range subjects[stem(p)] {
			if path.Ext(file) == ".go" && path.Dir(p) != path.Dir(file) || e.languages.of(p) != e.languages.of(file) {
				continue
			}
			if best := nearest[file]; (best == "" || shared(p, file) > shared(best, file)) && e.rules.Kind(p) == diff.Test {
				nearest[file] = p
			}
		}
	}
	for _, file := range e.files {
		if test := nearest[file]; test != "" {
			e.take(test, true)
		}
	}
}

func stem(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }

// shared counts the folder names that two paths have in common, less a little
// for each that only the first has.
func shared(a, b string) (n int) {
	for folder := range strings.SplitSeq(path.Dir(a), "/") {
		if strings.Contains("/"+b, "/"+folder+"/") {
			n += 10
		} else {
			n--
		}
	}
	return n
}

// quote writes files in about room bytes: each one whole, or else its
// declarations, or else its name.
func (e *explorer) quote(w *writer, title string, paths []string, more, room int) {
	if len(paths) == 0 {
		return
	}
	w.paragraph("## %s", title)
	var rest []string
	for _, p := range paths {
		text, read := e.texts[p]
		if read && e.rules.Kind(p) != diff.Lockfile {
			if w.Len()+len(text) <= room {
				w.code(p, "", text)
				continue
			}
			if outline := e.languages.of(p).outline(text); outline != "" && w.Len()+len(outline) <= room {
				w.code(p, ", declarations only", outline)
				continue
			}
		}
		rest = append(rest, fmt.Sprintf("`%s` (%s)", p, cmp.Or(e.withheld[p], "no room")))
	}
	if more > 0 {
		rest = append(rest, fmt.Sprintf("and %d more", more))
	}
	if len(rest) > 0 {
		w.paragraph("Not quoted: %s.", strings.Join(rest, ", "))
	}
}

func (w *writer) code(file, note, text string) {
	w.paragraph("`%s`%s:", file, note)
	w.block("", text)
}
