package task

import "time"

// Quota is how much of one of a plan's windows is used, as an agent's CLI reports it.
type Quota struct {
	Window time.Duration `json:"window"`
	// Used is a share, from 0 to 1.
	Used    float64   `json:"used"`
	ResetAt time.Time `json:"reset_at"`
}

// Weekly reports whether the window is longer than a day.
func (q Quota) Weekly() bool { return q.Window > 24*time.Hour }

// Budget is how much of a pool the operator lets towpath use. A zero field is no limit.
type Budget struct {
	// Tokens and Attempts are counted over the last Window.
	Tokens   int64         `json:"max_tokens,omitempty"`
	Attempts int           `json:"max_attempts,omitempty"`
	Window   time.Duration `json:"window,omitempty"`
	// Reserve is the share of each quota window that is left for the operator's own
	// use. WeeklyReserve takes its place for a weekly window.
	Reserve       float64 `json:"reserve,omitempty"`
	WeeklyReserve float64 `json:"weekly_reserve,omitempty"`
}

// Target is a pool, a runner or, if both are empty, everything.
type Target struct {
	Pool   string `json:"pool,omitempty"`
	Runner string `json:"runner,omitempty"`
}

func (t Target) String() string {
	switch {
	case t.Pool != "":
		return "pool " + t.Pool
	case t.Runner != "":
		return "runner " + t.Runner
	}
	return "everything"
}
