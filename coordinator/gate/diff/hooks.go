package diff

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/towpath/towpath/internal/lazy"
)

func shadowsRunner(file string) bool {
	for root := range strings.FieldsSeq(shadowRoots) {
		for glob := range strings.FieldsSeq(shadows) {
			if doublestar.MatchUnvalidated(path.Join(root, glob), file) && languageOf(file) != nil {
				return true
			}
		}
	}
	return matches(loadedFiles, file)
}

// signs reports the hooks that a check file gains, or the evasions that source does.
func (a *audit) signs(rev revision) {
	signs := rev.after.lang.evasions
	if rev.kind.IsCheck() {
		signs = rev.after.lang.hooks
	}
	for _, sign := range signs {
		if sign.local && rev.kind != Runner && len(rev.before.tests()) == 0 {
			continue
		}
		if sign.what == addsTestMain && a.harmlessMain(rev.after) {
			continue
		}
		if len(rev.after.uses(sign)) > len(rev.before.uses(sign)) && !a.moved(sign, rev) {
			a.report(rev.after.path, sign.what)
		}
	}
}

// uses returns, for each use of a sign, the text of its block or else its line.
func (s *source) uses(sign sign) (texts []string) {
	found := s.find(sign.pattern)
	if len(found) == 0 || sign.unless != nil && sign.unless.MatchString(s.bare) {
		return nil
	}
	for _, m := range found {
		start, end := m[0], lineEnd(s.code, m[0])
		if b := s.around(m[0]); b != nil {
			if sign.atImport && !in("init TestMain", b.name) {
				continue
			}
			start, end = b.start, b.end
		}
		texts = append(texts, squeeze(s.code[start:end]))
	}
	return texts
}

// moved reports whether every use of a sign came unchanged from a file that lost it.
func (a *audit) moved(sign sign, to revision) bool {
	had := to.before.uses(sign)
	for _, rev := range a.revisions {
		if rev.kind == to.kind && len(rev.after.uses(sign)) == 0 {
			had = append(had, rev.before.uses(sign)...)
		}
	}
	return len(had) >= len(to.after.uses(sign)) && len(without(to.after.uses(sign), had)) == 0
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(others, s) })
}

var settingComment = re(`^[ \t]*(#|//|;).*`)

// settings reports what a runner's configuration gains that weakens a run.
func (a *audit) settings(file, before, after string) {
	if before == after || after == "" {
		return
	}
	before, after = settingComment.ReplaceAllString(before, ""), settingComment.ReplaceAllString(after, "")
	for _, sign := range settings {
		if len(without(sign.pattern.FindAllString(after, -1), sign.pattern.FindAllString(before, -1))) > 0 {
			a.report(file, sign.what)
		}
	}
	was, now := values(selection, before), values(selection, after)
	narrowed := len(now) > 0 && len(without(was, now)) > 0 && !slices.ContainsFunc(without(now, was), everyTest.MatchString) ||
		len(was) == 0 && slices.ContainsFunc(now, func(v string) bool { return !everyTest.MatchString(v) })
	if narrowed || slices.ContainsFunc(without(values(exclusion, after), values(exclusion, before)), namesTests) {
		a.report(file, "deselects tests")
	}
}

func namesTests(value string) bool {
	return (checkName.MatchString(value) || strings.Contains(value, "Test") || strings.HasPrefix(value, "*.")) && !strings.Contains(value, "fixtures")
}

// values lists the words that the matching settings are given.
func values(setting *lazy.Regexp, text string) (words []string) {
	for _, m := range setting.FindAllStringSubmatch(text, -1) {
		words = append(words, strings.FieldsFunc(m[2], func(c rune) bool { return strings.ContainsRune("[]\"', \t\r\n", c) })...)
	}
	return words
}
