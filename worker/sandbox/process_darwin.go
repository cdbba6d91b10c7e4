package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// Orphans go to launchd, so the shim has to note descendants while they still have parents.
const adoptsOrphans = false

func adoptOrphans() error { return nil }

func executable() (string, error) { return os.Executable() }

// processTable leaves out what it cannot read: processes exit while it looks.
func processTable() []process {
	const zombie = 5 // SZOMB in sys/proc.h
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []process
	for _, row := range rows {
		pid := int(row.Proc.P_pid)
		session, err := unix.Getsid(pid)
		// Process 0 is the kernel, and to getsid and kill it means the caller.
		if pid == 0 || err != nil {
			continue
		}
		table = append(table, process{
			identity: identity{pid: pid, started: row.Proc.P_starttime.Nano()},
			parent:   int(row.Eproc.Ppid),
			session:  session,
			zombie:   row.Proc.P_stat == zombie,
		})
	}
	return table
}
