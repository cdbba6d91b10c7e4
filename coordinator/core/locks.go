package core

import (
	"strings"

	"github.com/towpath/towpath/internal/task"
)

// lockKey is a file pattern or a conflict group. It is in lower case because
// names that differ only in case are one file on macOS.
type lockKey struct {
	group bool
	name  string
}

func (k lockKey) String() string {
	if k.group {
		return "conflict group " + k.name
	}
	return "files " + k.name
}

func keysOf(spec *task.Spec) []lockKey {
	keys := make([]lockKey, 0, len(spec.Files)+len(spec.Groups))
	for _, g := range spec.Groups {
		keys = append(keys, lockKey{true, strings.ToLower(g)})
	}
	for _, f := range spec.Files {
		keys = append(keys, lockKey{false, strings.ToLower(f)})
	}
	return keys
}

// locks are the keys of the tasks that are leased or verifying. A key has more
// than one holder only when tasks were restated while they held theirs.
type locks map[lockKey]map[*node]struct{}

func (l locks) take(n *node) {
	n.keys = keysOf(&n.Spec)
	for _, k := range n.keys {
		if l[k] == nil {
			l[k] = map[*node]struct{}{}
		}
		l[k][n] = struct{}{}
	}
}

// holder returns a task whose keys exclude k, or nil.
func (l locks) holder(k lockKey) *node {
	for n := range l[k] {
		return n
	}
	if k.group || k.name == "" {
		return nil
	}
	for held, holders := range l {
		if !held.group && task.Overlap(held.name, k.name) {
			for n := range holders {
				return n
			}
		}
	}
	return nil
}

// contested returns a key of n that another task's keys exclude, and that task.
func (l locks) contested(n *node) (lockKey, *node) {
	if len(l) > 0 {
		for _, k := range keysOf(&n.Spec) {
			if holder := l.holder(k); holder != nil {
				return k, holder
			}
		}
	}
	return lockKey{}, nil
}

func (s *State) unlock(n *node) {
	if len(n.keys) == 0 {
		return
	}
	for _, k := range n.keys {
		if delete(s.locks[k], n); len(s.locks[k]) == 0 {
			delete(s.locks, k)
		}
	}
	n.keys = nil
	for key := range s.lanes {
		if key.behind.name != "" {
			s.woken.add(key.class)
		}
	}
}
