package worker

import (
	"slices"
	"sync"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
)

// Scope is the tasks that a group of runners may take between them.
type Scope struct {
	only  []task.ID
	limit int

	mu      sync.Mutex
	started []task.ID
}

// NewScope allows the given tasks, or all if there are none, and of those the
// first limit to be started, or all if limit is 0.
func NewScope(only []task.ID, limit int) *Scope { return &Scope{only: only, limit: limit} }

// Only returns the tasks that are in scope, or nil for all.
func (s *Scope) Only() []task.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current()
}

func (s *Scope) current() []task.ID {
	if s.limit > 0 && len(s.started) >= s.limit {
		return s.started
	}
	return s.only
}

func (s *Scope) pull(ceiling task.Ceiling, ask func(*api.Want) (api.PullReply, error)) (*api.Job, error) {
	if s.limit == 0 {
		reply, err := ask(&api.Want{Ceiling: ceiling, Only: s.only})
		return reply.Job, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	reply, err := ask(&api.Want{Ceiling: ceiling, Only: s.current()})
	if reply.Job != nil && !slices.Contains(s.started, reply.Job.Task) {
		s.started = append(s.started, reply.Job.Task)
	}
	return reply.Job, err
}
