package sandbox

import (
	"slices"
	"syscall"
	"time"
)

const (
	// grace is the time between SIGTERM and SIGKILL.
	grace = 2 * time.Second
	// patience bounds the wait for a process that SIGKILL cannot end, such as
	// another user's or one stuck in the kernel.
	patience = 10 * time.Second
	// watchEvery is how often a shim that cannot adopt orphans notes its descendants.
	watchEvery = 250 * time.Millisecond
)

// identity tells a process from a later one with the same id.
type identity struct {
	pid     int
	started int64
}

// process is a row of the process table.
type process struct {
	identity
	parent, session int
	zombie          bool
}

// family is the descendants of one shim, which leads a session of its own.
type family struct {
	leader int
	known  map[identity]bool
}

// scan returns the members: the leader's children, the rest of its session,
// those that the last scan found, and the descendants of all of these.
func (f *family) scan() []process {
	var members []process
	others := map[int][]process{}
	for _, p := range processTable() {
		switch {
		case p.pid == f.leader:
		case p.parent == f.leader || p.session == f.leader || f.known[p.identity]:
			members = append(members, p)
		default:
			others[p.parent] = append(others[p.parent], p)
		}
	}
	f.known = map[identity]bool{}
	for i := 0; i < len(members); i++ {
		f.known[members[i].identity] = true
		members = append(members, others[members[i].pid]...)
	}
	return members
}

func (f *family) gone() bool {
	return !slices.ContainsFunc(f.scan(), func(p process) bool { return !p.zombie })
}

// end signals the members until done reports that none is left. SIGTERM goes
// out once, so that whatever a member starts in order to clean up can finish.
func (f *family) end(done func() bool) {
	if done() {
		return
	}
	f.signal(syscall.SIGTERM, syscall.SIGCONT)
	for began := time.Now(); !done() && time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > grace {
			f.signal(syscall.SIGKILL)
		}
	}
}

func (f *family) signal(signals ...syscall.Signal) {
	for _, p := range f.scan() {
		for _, s := range signals {
			// It may have exited since the scan.
			_ = syscall.Kill(p.pid, s)
		}
	}
}
