package packet

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/towpath/towpath/coordinator/gate/diff"
	"github.com/towpath/towpath/internal/git"
	"github.com/towpath/towpath/internal/lazy"
)

const (
	// searchLimit ends the one step whose time grows with the size of all the code.
	searchLimit = time.Second
	shownUses   = 8
)

// usage is the files that use the code in scope.
type usage struct {
	importers []importer
	// partial is true if there may be others.
	partial bool
}

// importer is a file and its numbered lines, which are none if it cannot be quoted.
type importer struct{ path, lines string }

// goMod returns the go.mod that governs a Go file, or "".
func (e *explorer) goMod(file string) string {
	for dir := file; path.Ext(file) == ".go" && dir != "."; {
		dir = path.Dir(dir)
		if mod := path.Join(dir, "go.mod"); e.blobs[mod] != "" {
			return mod
		}
	}
	return ""
}

func (e *explorer) module(file string) module {
	name := strings.TrimSuffix(file, path.Ext(file))
	if mod := e.goMod(file); mod != "" {
		if m := lazy.MustCompile(`(?m)^module\s+"?([^\s"]+)`).FindStringSubmatch(e.texts[mod]); m != nil {
			name = path.Join(m[1], path.Dir(strings.TrimPrefix(file, strings.TrimSuffix(mod, "go.mod"))))
		}
	} else if slices.Contains([]string{"__init__", "index", "mod"}, stem(file)) {
		name = path.Dir(file)
	} else if endsIn(file, "src/lib.rs") && file != "src/lib.rs" {
		name = strings.ReplaceAll(path.Dir(path.Dir(file)), "-", "_")
	}
	return module{file, name, path.Base(name)}
}

// importers finds and reads the files that use those in scope. Those that are
// tests join the tests.
func (e *explorer) importers(ctx context.Context) (usage, error) {
	modules, names := map[*language][]module{}, map[string]bool{}
	for _, file := range e.files {
		if l := e.languages.of(file); l != nil {
			modules[l] = append(modules[l], e.module(file))
			for _, name := range l.names(e.texts[file]) {
				names[name] = name != "main" && name != "init" && !strings.HasPrefix(name, "_")
			}
		}
	}
	if len(modules) == 0 {
		return usage{}, nil
	}
	paths, imports, partial, err := e.search(ctx, modules)
	if err != nil {
		return usage{}, err
	}
	paths = slices.DeleteFunc(append(paths, e.neighbours(imports)...), func(p string) bool {
		return slices.Contains(e.files, p) || slices.Contains(e.tests, p)
	})
	found := usage{partial: partial || len(paths) > maxFiles || e.more > 0}
	paths = paths[:min(len(paths), maxFiles)]
	if err := e.read(ctx, paths); err != nil {
		return usage{}, err
	}
	for _, p := range paths {
		lines := uses(e.texts[p], imports[p], names)
		switch {
		case lines == "" && imports[p] == nil:
		case e.rules.Kind(p) == diff.Test && len(e.tests) < maxFiles:
			e.take(p, true)
		default:
			found.importers = append(found.importers, importer{p, lines})
		}
	}
	return found, nil
}

// search has git find the lines that may be imports, and keeps those that are.
func (e *explorer) search(ctx context.Context, modules map[*language][]module) (paths []string, imports map[string][]string, partial bool, err error) {
	args, searched := []string{"grep", "-I", "-z", "-E"}, languages{}
	for l, all := range modules {
		var words []string
		for _, m := range all {
			words = append(words, regexp.QuoteMeta(m.word))
		}
		slices.Sort(words)
		args, searched = append(args, "-e", l.keywords+".*("+strings.Join(slices.Compact(words), "|")+")"), append(searched, l)
	}
	limited, cancel := context.WithTimeout(ctx, searchLimit)
	defer cancel()
	out, partial, err := e.head(limited, maxOutput, "", slices.Concat(args, []string{string(e.commit), "--"}, searched.pathspecs())...)
	if err != nil && !git.Exited(err, 1) && limited.Err() == nil {
		return nil, nil, false, err
	}
	partial, imports = partial || limited.Err() != nil, map[string][]string{}
	for match := range strings.Lines(out) {
		file, line, _ := strings.Cut(strings.TrimPrefix(strings.TrimRight(match, "\r\n"), string(e.commit)+":"), "\x00")
		l := e.languages.of(file)
		if e.blobs[file] == "" || !slices.ContainsFunc(modules[l], func(m module) bool { return strings.Contains(line, m.word) && l.imports(file, line, m) }) {
			continue
		}
		if imports[file] == nil {
			paths = append(paths, file)
		}
		imports[file] = append(imports[file], line)
	}
	return paths, imports, partial, nil
}

// neighbours are the other files of a Go or Java package, which need no import.
func (e *explorer) neighbours(known map[string][]string) (paths []string) {
	packages := map[[2]string]bool{}
	for _, file := range e.files {
		if ext := path.Ext(file); ext == ".go" || ext == ".java" {
			packages[[2]string{path.Dir(file), ext}] = true
		}
	}
	for _, p := range e.paths {
		if packages[[2]string{path.Dir(p), path.Ext(p)}] && known[p] == nil {
			paths = append(paths, p)
		}
	}
	return paths
}

// uses numbers the first lines of text that are imports or have one of the names.
func uses(text string, imports []string, names map[string]bool) string {
	var lines []string
	for i, line := range strings.Split(text, "\n") {
		if len(lines) == shownUses {
			break
		}
		if slices.Contains(imports, strings.TrimSuffix(line, "\r")) || slices.ContainsFunc(tokens(line), func(t string) bool { return names[t] }) {
			lines = append(lines, fmt.Sprintf("%d: %s", i+1, clip(strings.TrimSpace(line))))
		}
	}
	return strings.Join(lines, "\n")
}

func (w *writer) importers(u usage, room int) {
	if len(u.importers) == 0 && !u.partial {
		return
	}
	w.paragraph("## Code that uses them")
	var rest []string
	for _, i := range u.importers {
		if i.lines != "" && w.Len()+len(i.lines) <= room {
			w.code(i.path, "", i.lines)
		} else {
			rest = append(rest, "`"+i.path+"`")
		}
	}
	if len(rest) > 0 {
		w.paragraph("Not quoted: %s.", strings.Join(rest, ", "))
	}
	if u.partial {
		w.paragraph("The search was cut short, so there may be others.")
	}
}
