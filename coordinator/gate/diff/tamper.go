package diff

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
)

// Tamper is one way in which a change weakens the checks. What reads on from
// the path: "removes the test TestParse".
type Tamper struct{ Path, What string }

// revision is both versions of a file in a known language.
type revision struct {
	kind          Kind
	before, after *source
}

// audit is the state of one call of Tampering.
type audit struct {
	rules     *Rules
	revisions []revision
	origin    map[*block]*block // for each test that survives, what it was
	found     []Tamper
}

func (a *audit) report(file, what string) {
	if t := (Tamper{file, what}); !slices.Contains(a.found, t) {
		a.found = append(a.found, t)
	}
}

// Tampering lists, by path, the ways in which a change weakens the checks. It
// needs the whole change, to tell a test that moved from one that was removed.
func (r *Rules) Tampering(files []File) []Tamper {
	a := &audit{rules: r, origin: map[*block]*block{}}
	for _, f := range files {
		kind, lang := r.Kind(f.Path), r.language(f)
		if f.Old == nil && f.New != nil && shadowsRunner(f.Path) {
			a.report(f.Path, "stands in for the test runner's own code")
		}
		if kind == Runner || kind != Test && lang == nil {
			before, after := r.checkPart(f)
			a.settings(f.Path, before, after)
		}
		hasTests := false
		if lang != nil && !matches(inertFiles, f.Path) {
			rev := revision{kind, parse(f.Path, lang, string(f.Old)), parse(f.Path, lang, string(f.New))}
			a.revisions = append(a.revisions, rev)
			hasTests = len(rev.before.tests()) > 0
		}
		if kind == Test && !hasTests && isLost(f, files) {
			a.report(f.Path, "is deleted")
		}
	}
	a.lostExamples(files)
	a.pairTests()
	for _, rev := range a.revisions {
		a.weakened(rev)
		a.skips(rev)
		a.signs(rev)
	}
	slices.SortStableFunc(a.found, func(x, y Tamper) int { return cmp.Compare(x.Path, y.Path) })
	return a.found
}

// language also knows a check script by its first line.
func (r *Rules) language(f File) *language {
	first, _, _ := bytes.Cut(f.Old, []byte("\n"))
	if path.Ext(f.Path) == "" && bytes.HasPrefix(first, []byte("#!")) && bytes.HasSuffix(first, []byte("sh")) {
		return languageOf(".sh")
	}
	return languageOf(f.Path)
}

// Code in these is data: no runner looks there for tests or hooks.
const inertFiles = `{testdata,fixtures,__fixtures__,node_modules,vendor}/**`

// isLost reports whether a file that may itself be a test case is deleted rather than moved.
func isLost(f File, files []File) bool {
	support := languageOf(f.Path) != nil && !checkName.MatchString(path.Base(f.Path)) && !matches(inertFiles+" *.sh", f.Path)
	if f.New != nil || len(f.Old) == 0 || support || matches("*.snap README*", f.Path) {
		return false
	}
	return !slices.ContainsFunc(files, func(to File) bool {
		return to.Old == nil && bytes.Equal(to.New, f.Old) && path.Ext(to.Path) == path.Ext(f.Path) && matches(testFiles, to.Path)
	})
}

func collected(s *source) bool { return matches(s.lang.collected, s.path) }

// pairTests finds what became of each old test, trying the surest likeness first.
func (a *audit) pairTests() {
	var old, fresh []*block
	for _, rev := range a.revisions {
		if rev.kind.IsCheck() || path.Ext(rev.before.path) == ".rs" {
			old, fresh = append(old, rev.before.tests()...), append(fresh, rev.after.tests()...)
		}
	}
	for _, likeness := range []func(*block) string{
		func(b *block) string { return b.in.path + "\x00" + b.fullName + "\x00" + b.body() },
		func(b *block) string { return b.in.path + "\x00" + b.fullName },
		(*block).body,
		func(b *block) string { return b.name },
	} {
		free := map[string][]*block{}
		for _, b := range fresh {
			if a.origin[b] == nil {
				free[likeness(b)] = append(free[likeness(b)], b)
			}
		}
		old = slices.DeleteFunc(old, func(was *block) bool {
			for _, b := range free[likeness(was)] {
				if a.origin[b] == nil && b.in.lang == was.in.lang && (collected(b.in) || !collected(was.in)) {
					a.origin[b] = was
					return true
				}
			}
			return false
		})
	}
	for _, was := range old {
		a.report(was.in.path, "removes the test "+was.name)
	}
}

// weakened reports the tests that survive but can no longer fail.
func (a *audit) weakened(rev revision) {
	s, lang := rev.after, rev.after.lang
	last := map[string]*block{}
	for _, b := range s.tests() {
		last[b.fullName] = b
	}
	for _, b := range s.tests() {
		was := a.origin[b]
		if was == nil {
			continue
		}
		if was.body() != b.body() && was.asserts() && !b.asserts() {
			a.report(s.path, "leaves the test "+b.name+" with no assertion")
		}
		if twin := last[b.fullName]; a.origin[twin] == nil && word.FindString(b.name) == b.name && s.bare[b.head-1] != '~' {
			a.report(s.path, "redefines the test "+b.name)
		}
		if now := s.constraint(); now != "" && now != was.in.constraint() {
			a.report(s.path, "puts its tests behind a build constraint")
		}
	}
	plain := len(rev.before.tests()) == 0 && rev.kind.IsCheck() && lang == languageOf(".sh")
	if plain && s.text != "" && lang.asserts(rev.before.bare) && !lang.asserts(s.bare) && !checkName.MatchString(s.bare) {
		a.report(s.path, "is left with no assertion")
	}
	for _, m := range rev.before.find(testModule) {
		name := rev.before.code[m[2]:m[3]]
		if s.text != "" && !slices.ContainsFunc(a.revisions, func(r revision) bool { return strings.Contains(r.after.bare, "mod "+name) }) {
			a.report(s.path, "removes the test module "+name)
		}
	}
}

var testModule = re(`#\[cfg\(test\)\]\s*mod (\w+);`)

func (s *source) constraint() string {
	if s.lang.constraint == nil {
		return ""
	}
	header, _, _ := strings.Cut(s.text, "\npackage ")
	return s.lang.constraint.FindString(header)
}

// skipsBy counts the skips of each block; those outside any are under nil.
func (s *source) skipsBy() map[*block][]int {
	skips := map[*block][]int{}
	for _, m := range s.find(s.lang.skip) {
		b := s.around(m[1] - 1)
		skips[b] = append(skips[b], m[0])
	}
	return skips
}

// skips reports each new skip, unless it is conditional and reaches only new tests.
func (a *audit) skips(rev revision) {
	s := rev.after
	now := s.skipsBy()
	for _, b := range append([]*block{nil}, s.blocks...) {
		if len(now[b]) == 0 {
			continue
		}
		was, before := a.origin[b], rev.before
		if was != nil {
			before = was.in
		} else if b != nil {
			was = before.named(b.fullName)
		}
		isNew := b != nil && was == nil
		if !isNew && len(now[b]) <= len(before.skipsBy()[was]) {
			continue
		}
		scope := cmp.Or(b, &block{in: s, role: groupRole, end: len(s.text)})
		if !rev.kind.IsCheck() && (b == nil || !slices.ContainsFunc(s.tests(), b.holds)) {
			continue
		}
		always := scope.role != helperRole && slices.ContainsFunc(now[b], func(at int) bool { return !scope.guards(at) })
		switch {
		case !always && !a.reachesOldTest(scope) && (was == nil || was.role != helperRole) && (b != nil || rev.kind != Runner):
		case scope.role == testRole:
			a.report(s.path, "skips the test "+b.name)
		case b == nil:
			a.report(s.path, "skips its tests")
		default:
			a.report(s.path, "skips tests in "+b.name)
		}
	}
}

func (s *source) named(fullName string) *block {
	if i := slices.IndexFunc(s.blocks, func(b *block) bool { return b.fullName == fullName }); i >= 0 {
		return s.blocks[i]
	}
	return nil
}

func (b *block) holds(inner *block) bool {
	return b.in == inner.in && b.start <= inner.start && inner.end <= b.end
}

// guards reports whether the skip at an offset depends on a real condition.
func (b *block) guards(offset int) bool {
	upTo := b.in.bare[b.start:lineEnd(b.in.bare, offset)]
	return conditional.MatchString(upTo) && !neverTrue.MatchString(upTo) || strings.Contains(upTo, "skip:") && !strings.Contains(upTo, "skip: true")
}

func (a *audit) reachesOldTest(b *block) bool {
	for test := range a.origin {
		if b.holds(test) || b.role == helperRole && (test.mentions(b.name) || test.in == b.in && setUp.MatchString(b.name)) {
			return true
		}
	}
	return false
}
