package diff

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// part is a stretch of a mixed file. The parts of a file, joined, are the file.
type part struct {
	key, text string // key pairs a check part with its other version
	check     bool
}

// Split returns the file with only its check part changed, for the revert
// test, and with only its other part changed, for the original test. Nil means
// absent. Where only one part changed, the results are f.Old and f.New themselves.
//
// A mixed file that cannot be read gives (Old, Old): it can then neither make
// the revert test fail nor help the original test pass.
func (r *Rules) Split(f File) (checksOnly, codeOnly []byte) {
	kind := r.Kind(f.Path)
	cut := r.cutter(f.Path)
	switch {
	case kind == Test, kind == Runner:
		return f.New, f.Old
	case path.Base(f.Path) == "package.json":
		return splitPackage(f)
	case cut == nil && kind == Script:
		return f.New, f.Old
	case cut == nil:
		return f.Old, f.New
	}
	before, okBefore := cut(string(f.Old))
	after, okAfter := cut(string(f.New))
	switch {
	case !okBefore || !okAfter:
		return f.Old, f.Old
	case slices.Equal(content(before, true), content(after, true)):
		return f.Old, f.New
	case slices.Equal(content(before, false), content(after, false)):
		return f.New, f.Old
	}
	return graft(before, after), graft(after, before)
}

// content lists the lines of the check parts, or of the others, that are not blank.
func content(parts []part, check bool) (lines []string) {
	for _, p := range parts {
		for line := range strings.Lines(p.text) {
			if p.check == check && strings.TrimSpace(line) != "" {
				lines = append(lines, strings.TrimRight(line, " \t\r\n"))
			}
		}
	}
	return lines
}

// graft returns the code of one version with the check parts of another.
func graft(code, checks []part) []byte {
	waiting := map[string][]string{}
	for _, p := range checks {
		if p.check {
			waiting[p.key] = append(waiting[p.key], p.text)
		}
	}
	slots := map[string]int{}
	for _, p := range code {
		if p.check {
			slots[p.key]++
		}
	}
	var out []byte
	place := func(key string, n int) {
		for _, text := range waiting[key][:n] {
			if len(out) > 0 && !bytes.HasSuffix(out, []byte("\n")) {
				out = append(out, '\n')
			}
			out = append(out, text...)
		}
		waiting[key] = waiting[key][n:]
	}
	for _, p := range code {
		if !p.check {
			out = append(out, p.text...)
			continue
		}
		n := len(waiting[p.key])
		if slots[p.key]--; slots[p.key] > 0 {
			n = min(n, 1)
		}
		place(p.key, n)
	}
	for _, p := range checks {
		if p.check {
			place(p.key, min(1, len(waiting[p.key])))
		}
	}
	return out
}

// checkPart returns both versions of the part of a file that the checks own.
func (r *Rules) checkPart(f File) (before, after string) {
	kind, cut := r.Kind(f.Path), r.cutter(f.Path)
	switch {
	case kind == Test, kind == Runner, kind == Script && cut == nil:
		return string(f.Old), string(f.New)
	case path.Base(f.Path) == "package.json":
		return r.packageChecks(f.Path, f.Old), r.packageChecks(f.Path, f.New)
	case cut == nil:
		return "", ""
	}
	side := func(text []byte) string {
		parts, ok := cut(string(text))
		if !ok {
			return string(text)
		}
		return strings.Join(content(parts, true), "\n")
	}
	return side(f.Old), side(f.New)
}
