package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/towpath/towpath/internal/task"
)

// Spending is what a pool used at one moment.
type Spending struct {
	At       time.Time `json:"at"`
	Attempts int       `json:"attempts,omitempty"`
	Tokens   int64     `json:"tokens,omitempty"`
}

// spend counts against a pool's budget, if it has one.
func (s *State) spend(pool string, spent Spending) {
	b := s.project.Policy.Budgets[pool]
	if s.pools[pool] == nil || (b.Attempts == 0 || spent.Attempts == 0) && (b.Tokens == 0 || spent.Tokens == 0) {
		return
	}
	p := s.touchPool(pool)
	p.Spent = append(slices.Clone(p.within(b.Window, spent.At)), spent)
}

func (p *Pool) within(window time.Duration, now time.Time) []Spending {
	i := slices.IndexFunc(p.Spent, func(s Spending) bool { return s.At.Add(window).After(now) })
	if i < 0 {
		return nil
	}
	return p.Spent[i:]
}

// Used sums what the pool has spent within a budget's window.
func (p *Pool) Used(b task.Budget, now time.Time) (used Spending) {
	for _, s := range p.within(b.Window, now) {
		used.Attempts, used.Tokens = used.Attempts+s.Attempts, used.Tokens+s.Tokens
	}
	return used
}

// meter takes in what a run of one of a pool's agents used and learnt.
func (s *State) meter(pool string, at time.Time, tokens *task.Tokens, quota []task.Quota) {
	if s.pools[pool] == nil {
		return
	}
	if tokens != nil {
		p, n := s.touchPool(pool), max(tokens.Input, 0)+max(tokens.Output, 0)
		p.Tokens += n
		s.spend(pool, Spending{At: at, Tokens: n})
	}
	for _, q := range quota {
		p := s.touchPool(pool)
		// Runs end out of order, and within one window use only grows.
		i := slices.IndexFunc(p.Quota, func(old task.Quota) bool { return old.Window == q.Window })
		switch p.Quota = slices.Clone(p.Quota); {
		case i < 0:
			p.Quota = append(p.Quota, q)
		case q.ResetAt.After(p.Quota[i].ResetAt.Add(time.Minute)) || q.Used > p.Quota[i].Used && q.ResetAt.After(at):
			p.Quota[i] = q
		}
	}
}

// Pause says why a pool may start nothing now, and when that ends by itself,
// which is never if the pool is stopped. It is empty for a pool that may work.
func (p *Pool) Pause(b task.Budget, now time.Time) (cause string, until time.Time) {
	if p.Stopped {
		return p.Cause, time.Time{}
	}
	consider := func(end time.Time, format string, args ...any) {
		if end.After(now) && end.After(until) {
			cause, until = fmt.Sprintf(format, args...), end
		}
	}
	consider(p.PausedUntil, "%s", p.Cause)
	for _, q := range p.Quota {
		reserve, window := b.Reserve, fmt.Sprintf("%.0f-hour", q.Window.Hours())
		if q.Weekly() {
			reserve, window = b.WeeklyReserve, "weekly"
		}
		// Shares are compared in whole thousandths, as 1-0.7 is a little over 0.3.
		if reserve > 0 && int(1000*(q.Used+reserve)+0.5) >= 1000 {
			consider(q.ResetAt, "%.0f%% of its %s quota is used, and %.0f%% is reserved for you", 100*q.Used, window, 100*reserve)
		}
	}
	// A budget frees up when enough of what was spent has left the window.
	var used Spending
	for _, s := range slices.Backward(p.within(b.Window, now)) {
		used.Attempts, used.Tokens = used.Attempts+s.Attempts, used.Tokens+s.Tokens
		if b.Attempts > 0 && used.Attempts >= b.Attempts {
			consider(s.At.Add(b.Window), "its budget of %d attempts in %s is spent", b.Attempts, b.Window)
			break
		}
		if b.Tokens > 0 && used.Tokens >= b.Tokens {
			consider(s.At.Add(b.Window), "its budget of %d tokens in %s is spent", b.Tokens, b.Window)
			break
		}
	}
	return cause, until
}

// paused is [Pool.Pause] under the policy, now.
func (s *State) paused(p *Pool) (why string, until time.Time) {
	switch cause, until := p.Pause(s.project.Policy.Budgets[p.Name], s.origin.At); {
	case p.Stopped:
		return fmt.Sprintf("pool %s is stopped: %s", p.Name, cause), until
	case !until.IsZero():
		return fmt.Sprintf("pool %s is paused until %s: %s", p.Name, stamp(until), cause), until
	}
	return "", time.Time{}
}
