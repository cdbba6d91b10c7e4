package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

// searched is how much of the end of a failing command's output is searched for a denial.
const searched = 32 << 10

var (
	denied = lazy.MustCompile(`(?i)permission denied|operation not permitted|\bEACCES\b|\bEPERM\b`)
	// pathIn matches an absolute path, which may hold spaces if it is in quotes.
	pathIn   = lazy.MustCompile("['\"`‘](/[^'\"`’\n]+)['\"`’]|(?:^|\\s|unix://)(/[^\\s:'\"`,]+)")
	socketIn = lazy.MustCompile(`(?i)\bconnect|\bsocket\b|\.sock\b`)
)

// explain returns a line about the last denial in a command's output, or "".
// The kernel does not say what it denied, so this is a guess and says so.
func (p Policy) explain(output string) string {
	lines := strings.Split(output, "\n")
	found := false
	for i, line := range slices.Backward(lines) {
		if !denied.MatchString(line) {
			continue
		}
		found = true
		// Some tools give the path first and the cause on a later, indented line.
		for j := i; j >= 0 && (j == i || j >= i-3 && strings.HasPrefix(line, " ")); j-- {
			if paths := pathIn.FindAllStringSubmatch(lines[j], -1); paths != nil {
				last := paths[len(paths)-1]
				path := cmp.Or(last[1], last[2])
				return fmt.Sprintf("towpath: the sandbox may have denied %q; the operator can add it to `%s` under [sandbox] in towpath.toml\n", path, p.remedy(path, line))
			}
		}
	}
	if !found {
		return ""
	}
	return "towpath: the sandbox may have denied something; the operator can add it to `read`, `write` or `sockets` under [sandbox] in towpath.toml\n"
}

// remedy names the setting that would allow what a line of output tried on path.
func (p Policy) remedy(path, line string) string {
	covers := func(dir string) bool { return Within(path, dir) }
	switch {
	case socketIn.MatchString(line):
		return "sockets"
	case slices.ContainsFunc(p.Hidden, covers) && !slices.ContainsFunc(p.Read, covers):
		return "read"
	}
	return "write"
}
