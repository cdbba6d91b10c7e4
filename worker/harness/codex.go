package harness

import (
	"cmp"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/sandbox"
)

// codexReset matches Codex's error messages in lower case.
var codexReset = lazy.MustCompile(`try again at (?:([a-z]{3})[a-z]* (\d+)[a-z]*, (\d{4}),? )?(\d+:\d\d)[\s\p{Zs}]*([ap]m)`)

// codex reads the output of `codex exec --json`.
type codex struct {
	lines
	metered bool
	stop    func()
	rollout *rollout
	now     func() time.Time
	ending  task.Ending
	final   bool
	answer  string
}

type codexEvent struct {
	Type    string `json:"type"`
	Thread  string `json:"thread_id"`
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Item struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"item"`
	Usage *struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"usage"`
}

func newCodex(a config.Agent, stop func(), now func() time.Time) *codex {
	c := &codex{metered: a.Metered, stop: stop, now: now, rollout: newRollout()}
	c.lines = events(c.read)
	return c
}

func (*codex) command(a config.Agent, confined bool) (args, env []string) {
	args = []string{
		program(a), "exec", "--json", "--skip-git-repo-check",
		"--disable", "unbounded_connection_retries",
	}
	if confined {
		args = append(args, "--dangerously-bypass-approvals-and-sandbox")
	} else {
		args = append(args, "-s", "workspace-write", "-c", "approval_policy=never")
	}
	if a.Model != "" {
		args = append(args, "-m", a.Model)
	}
	// Codex gives reset times in local time and names no zone.
	return append(args, a.Args...), []string{"TZ=UTC"}
}

func (c *codex) read(e codexEvent) {
	switch e.Type {
	case "thread.started":
		c.rollout.thread = e.Thread
	case "turn.started":
		c.ending, c.final = task.Ending{}, false
	case "item.started", "item.completed":
		if e.Item.Type == "agent_message" {
			c.answer = e.Item.Text
		}
		// Progress shows that an earlier error was recovered from.
		if !c.final && e.Item.Type != "error" {
			c.ending = task.Ending{}
		}
	case "error":
		if !c.final {
			c.ending = codexFailure(e.Message, c.now())
		}
	case "turn.failed":
		c.ending, c.final = codexFailure(e.Error.Message, c.now()), true
	case "turn.completed":
		c.ending, c.final = task.Ending{Outcome: task.Done}, true
		if e.Usage != nil {
			c.ending.Tokens = &task.Tokens{Input: e.Usage.Input, Output: e.Usage.Output}
		}
	}
	if c.rollout.catchUp(); c.rollout.overage && !c.metered && !c.final {
		c.stop()
	}
}

func (c *codex) result(sandbox.Exit) (r Result, final bool) {
	c.endLine()
	r, final = Result{Ending: c.ending, Answer: c.answer}, c.final
	if c.rollout.overage && !c.metered && r.Outcome != task.Done {
		r.Ending, final = stoppedAtOverage(), true
	}
	r.Tokens, r.Quota, r.Overage = cmp.Or(r.Tokens, c.rollout.tokens), shortestFirst(c.rollout.windows), c.rollout.overage
	if r.Overage || r.Outcome == task.Throttled {
		r.ResetAt, r.ResetSlack = exactReset(r.Quota, r.ResetAt)
	}
	r.lostLogin = r.Outcome == task.AuthFailure && says(strings.ToLower(r.Detail), "already used", "already been used", "refresh_token_reused")
	return r, final
}

// exactReset returns when the last full window resets, or the seconds within a
// stated minute. If the windows do not tell, the rest of that minute is slack.
func exactReset(windows []task.Quota, stated time.Time) (at time.Time, slack time.Duration) {
	var last time.Time
	for _, w := range windows {
		if (w.Used >= 1 || w.ResetAt.Truncate(time.Minute).Equal(stated)) && w.ResetAt.After(last) {
			last = w.ResetAt
		}
	}
	if last.Before(stated) {
		return stated, time.Minute
	}
	return last, 0
}

func codexFailure(message string, now time.Time) task.Ending {
	lower := strings.ToLower(message)
	ending := failure(outcomeOfMessage(lower), message, "run `codex login`")
	if ending.Outcome == task.Throttled {
		ending.ResetAt, ending.RetryAfter = codexResetAt(lower, now), statedDelay(lower)
	}
	return ending
}

// codexResetAt reads "try again at [Jan 6th, 2027 ]2:00 PM". With no date, the day is today.
func codexResetAt(message string, now time.Time) time.Time {
	m := codexReset.FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	day, dated := strings.Join(m[1:4], " "), m[1] != ""
	if !dated {
		day = now.UTC().Format("Jan 2 2006")
	}
	at, err := time.Parse("Jan 2 2006 3:04pm", day+" "+m[4]+m[5])
	if err != nil || !dated && at.Add(time.Minute).Before(now) {
		return time.Time{}
	}
	return at
}
