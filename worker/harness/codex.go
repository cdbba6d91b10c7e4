package harness

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/sandbox"
)

// These match Codex's error messages in lower case.
var (
	codexStatus = regexp.MustCompile(`\bstatus(?: code)?"?:? ?([45]\d\d)\b`)
	codexReset  = regexp.MustCompile(`try again at (?:([a-z]{3})[a-z]* (\d+)[a-z]*, (\d{4}),? )?(\d+:\d\d)[\s\p{Zs}]*([ap]m)`)
	codexDelay  = regexp.MustCompile(`(?:try again in|retry after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	codexAmount = regexp.MustCompile(`([\d.]+) ?(ms|milli|s|m|h|d)`)
)

// codex reads the output of `codex exec --json`.
type codex struct {
	events[codexEvent]
	now    func() time.Time
	ending task.Ending
	final  bool
	answer string
}

type codexEvent struct {
	Type    string `json:"type"`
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

func newCodex(now func() time.Time) *codex {
	c := &codex{now: now}
	c.on = c.read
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
}

func (c *codex) result(sandbox.Exit) (r Result, final bool) {
	c.endLine()
	return Result{Ending: c.ending, Answer: c.answer}, c.final
}

func codexFailure(message string, now time.Time) task.Ending {
	lower := strings.ToLower(message)
	ending := failure(codexOutcome(lower), message, "run `codex login`")
	if ending.Outcome == task.Throttled {
		ending.ResetAt, ending.RetryAfter = codexResetAt(lower, now), codexRetryAfter(lower)
	}
	return ending
}

// codexOutcome reads Codex's own error message, as its stream has no error
// code. The order matters: a 429 can mean no credit, and a broken stream can
// quote any other cause.
func codexOutcome(message string) task.Outcome {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(message, p) })
	}
	status := codexStatus.FindStringSubmatch(message)
	switch {
	case says("usage limit", "usage_limit"):
		return task.Throttled
	case says("quota exceeded", "insufficient_quota", "current quota", "out of credit", "spend cap"):
		return task.OutOfCredit
	case says("context window", "context length", "context_length", "ran out of room"):
		return task.ContextOverflow
	case status != nil:
		code, _ := strconv.Atoi(status[1])
		return outcomeOfStatus(code)
	case says("rate limit", "rate_limit", "too many requests"):
		return task.Throttled
	case says("could not be refreshed", "missing environment variable", "unauthorized", "api key", "sign in again", "not logged in"):
		return task.AuthFailure
	case says("at capacity", "high demand", "overloaded", "server error", "unavailable",
		"stream disconnected", "connection failed", "error sending request", "waiting for network", "timed out"):
		return task.Outage
	}
	return task.Crashed
}

// codexResetAt reads "try again at [Jan 6th, 2027 ]2:00 PM". The seconds are
// missing, so it gives the end of that minute. With no date, the day is today.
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
	at = at.Add(time.Minute)
	if err != nil || !dated && at.Before(now) {
		return time.Time{}
	}
	return at
}

// codexRetryAfter reads delays such as "1.5s", "6m0s" and "2 days 3 hours".
func codexRetryAfter(message string) time.Duration {
	m := codexDelay.FindStringSubmatch(message)
	if m == nil {
		return 0
	}
	units := map[string]float64{"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
	var seconds float64
	for _, amount := range codexAmount.FindAllStringSubmatch(m[1], -1) {
		n, _ := strconv.ParseFloat(amount[1], 64)
		seconds += n * units[amount[2]]
	}
	return delay(seconds)
}
