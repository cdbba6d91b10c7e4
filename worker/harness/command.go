package harness

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/sandbox"
)

const (
	exitThrottled = 75 // EX_TEMPFAIL
	maxAnswer     = 64 << 10
	// longestDelay keeps an absurd figure from overflowing a Duration.
	longestDelay = 365 * 24 * time.Hour
)

// command is the operator's own shell command. It has no events, so its exit code is its ending.
type command struct{ *sandbox.Tail }

func newCommand() command { return command{sandbox.NewTail(maxAnswer)} }

func (command) command(a config.Agent, _ bool) (args, env []string) {
	args = []string{"sh", "-c", a.Command}
	if len(a.Args) > 0 {
		args = slices.Concat(args, []string{"sh"}, a.Args)
	}
	return args, nil
}

func (c command) result(exit sandbox.Exit) (r Result, final bool) {
	r.Answer = c.String()
	var last struct {
		RetryAfter float64  `json:"retry_after_s"`
		Input      *float64 `json:"input_tokens"`
		Output     *float64 `json:"output_tokens"`
	}
	text := strings.TrimSpace(r.Answer)
	// The line is optional, and a field that is no number counts for nothing.
	_ = json.Unmarshal([]byte(text[strings.LastIndexByte(text, '\n')+1:]), &last)
	if last.Input != nil || last.Output != nil {
		r.Tokens = &task.Tokens{Input: count(last.Input), Output: count(last.Output)}
	}
	switch {
	case exit.TimedOut || exit.Flooded:
	case exit.Code == 0:
		r.Outcome = task.Done
	case exit.Code == exitThrottled:
		r.Outcome, r.Detail, r.RetryAfter = task.Throttled, "exit 75", delay(last.RetryAfter)
	}
	return r, r.Outcome != ""
}

func count(n *float64) int64 {
	if n == nil {
		return 0
	}
	return int64(min(max(*n, 0), 1<<40))
}

func delay(seconds float64) time.Duration {
	return time.Duration(min(max(seconds, 0), longestDelay.Seconds()) * float64(time.Second))
}
