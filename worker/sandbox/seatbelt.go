package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// seatbeltBase also shuts the ways to have launchd or another application start
// a process outside the sandbox.
const seatbeltBase = `(version 1)
(allow default)
(deny file-write* file-link job-creation lsopen appleevent-send signal)
(allow signal (target same-sandbox))
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|ttys[0-9]+|fd/[0-9]+)$"))
`

// seatbeltArgs returns a policy as arguments for macOS's sandbox-exec. Paths
// go as parameters, so that no name can change the profile.
func seatbeltArgs(p Policy) (args []string) {
	type rule struct{ form, path string }
	var rules []rule
	add := func(form string, paths []string) {
		for _, path := range paths {
			rules = append(rules, rule{form, path})
		}
	}
	add("(deny file-read-data file-write* file-link %s)", p.Hidden)
	add("(deny file-write* file-link %s)", p.ReadOnly)
	add("(allow file-read-data %s)", p.Read)
	add("(allow file-read-data file-write* file-link %s)", p.Write)
	add("(allow network-outbound (remote unix-socket %s))", p.Sockets)
	// The last rule that matches decides.
	slices.SortStableFunc(rules, func(a, b rule) int { return len(a.path) - len(b.path) })

	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	for i, r := range rules {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, r.path))
		fmt.Fprintf(&profile, r.form+"\n", fmt.Sprintf(`(subpath (param "P%d"))`, i))
	}
	// As on Linux, folders can be listed: tools list the parents of their own.
	profile.WriteString("(allow file-read-data (vnode-type DIRECTORY))\n")
	return append(args, "-p", profile.String())
}
