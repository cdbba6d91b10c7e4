package sandbox

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A subreaper with no children has no descendants.
const adoptsOrphans = true

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// executable names the running program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// processTable leaves out what it cannot read: processes exit while it looks.
func processTable() []process {
	entries, _ := os.ReadDir("/proc")
	var table []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The name before these fields may itself hold spaces and parentheses.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		const state, parent, session, started = 0, 1, 3, 19
		if len(fields) <= started {
			continue
		}
		p := process{identity: identity{pid: pid}, zombie: fields[state] == "Z"}
		p.parent, _ = strconv.Atoi(fields[parent])
		p.session, _ = strconv.Atoi(fields[session])
		p.started, _ = strconv.ParseInt(fields[started], 10, 64)
		table = append(table, p)
	}
	return table
}
