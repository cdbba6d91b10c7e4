package diff

import (
	"path"
	"slices"
	"strings"
)

var (
	runsTests = re(`^\s*(?:os\.Exit\(\w+\.Run\(\)\)|(?:(\w+) := )?\w+\.Run\(\))\s*$`)
	// Ways out of TestMain, with the argument of an Exit.
	leavesMain = re(`\bExit\((.*)\)|\b(?:return|goto|Goexit)\b`)
	failsOrRun = re(`^([1-9]\d*|\w+\.Run\(\))$`)
)

// harmlessMain reports whether a file's TestMain governs no test of the base,
// and plainly runs the new ones and passes their result on. Such a hook can do
// nothing that the change's own tests could not.
func (a *audit) harmlessMain(s *source) bool {
	main := s.named("TestMain")
	if main == nil || a.rules.ListBase == nil || !passesResultOn(main.live()) {
		return false
	}
	folder := path.Dir(s.path)
	for moved := range a.origin {
		if path.Dir(moved.in.path) == folder {
			return false
		}
	}
	base, err := a.rules.ListBase(folder)
	return err == nil && !slices.ContainsFunc(base, func(file string) bool { return strings.HasSuffix(file, "_test.go") })
}

func passesResultOn(body string) bool {
	run := runsTests.FindStringSubmatch(body)
	if run == nil {
		return false
	}
	code := run[1]
	for _, m := range leavesMain.FindAllStringSubmatch(body, -1) {
		if !failsOrRun.MatchString(m[1]) && (code == "" || m[1] != code) {
			return false
		}
	}
	// A third mention of the variable could change it.
	return len(slices.DeleteFunc(word.FindAllString(body, -1), func(w string) bool { return w != code })) <= 2
}
