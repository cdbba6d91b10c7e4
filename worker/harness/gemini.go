package harness

import (
	"cmp"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/sandbox"
)

const (
	geminiLogin = "run `gemini` and type /auth; to use GEMINI_API_KEY instead, set `metered = true` for this agent"
	// exitNoLogin is all that tells of a missing login, as Gemini then prints no event.
	exitNoLogin = 41
)

// These match lines of the errors that Gemini dumps on standard error.
var (
	geminiStatus = lazy.MustCompile(`^(?:status|code): ([45]\d\d),?$`)
	geminiDelay  = lazy.MustCompile(`^retryDelayMs: ([\d.]+)`)
	geminiRetry  = lazy.MustCompile(`^Attempt \d+ failed`)
)

// gemini reads Gemini CLI's stream-json output.
type gemini struct {
	lines
	log     lines
	model   string
	started bool
	replied bool
	answer  []byte
	notice  string // the latest error event since the model last replied
	final   *geminiEvent
	// These are from standard error, about the latest failed request.
	retry  string
	status int
	delay  time.Duration
}

type geminiEvent struct {
	Type    string `json:"type"`
	Model   string `json:"model"`
	Role    string `json:"role"`
	Content string `json:"content"`
	Message string `json:"message"`
	Status  string `json:"status"`
	Error   struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
	Stats *struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"stats"`
}

func newGemini() *gemini {
	g := &gemini{}
	g.lines, g.log = events(g.read), lines{on: g.readLog}
	return g
}

func (*gemini) command(a config.Agent, confined bool) (args, env []string) {
	args = []string{program(a), "-o", "stream-json", "--approval-mode", "yolo", "--skip-trust"}
	if confined {
		env = []string{"GEMINI_SANDBOX=false"}
	}
	if a.Model != "" {
		args = append(args, "-m", a.Model)
	}
	return append(args, a.Args...), env
}

func (g *gemini) stderr() io.Writer { return &g.log }

func (g *gemini) readLog(line []byte) {
	if m := geminiStatus.FindSubmatch(line); m != nil {
		g.status, _ = strconv.Atoi(string(m[1])) // it is three digits
	} else if m := geminiDelay.FindSubmatch(line); m != nil {
		ms, _ := strconv.ParseFloat(string(m[1]), 64) // no number is no delay
		g.delay = delay(ms / 1000)
	} else if geminiRetry.Match(line) {
		g.retry, g.status, g.delay = string(line), 0, 0
	}
}

func (g *gemini) read(e geminiEvent) {
	g.started = true
	switch {
	case e.Type == "init":
		g.model = e.Model
	case e.Type == "tool_use", e.Type == "message" && e.Role == "assistant":
		g.replied, g.final, g.notice, g.retry, g.status, g.delay = true, nil, "", "", 0, 0
		if e.Type == "tool_use" {
			g.answer = nil
		} else if len(g.answer) < maxEvent {
			g.answer = append(g.answer, e.Content...)
		}
	case e.Type == "error":
		g.notice = e.Message
	case e.Type == "result" && (e.Status == "success" || e.Status == "error"):
		g.final = &e
	}
}

func (g *gemini) result(exit sandbox.Exit) (r Result, final bool) {
	g.endLine()
	g.log.endLine()
	e := g.final
	switch {
	case !g.started && exit.Code == exitNoLogin:
		return Result{Ending: failure(task.AuthFailure, "Gemini has no login that it can use.", geminiLogin)}, true
	case e == nil:
		r.Ending = g.failure(g.retry)
	case e.Error.Type == "FatalTurnLimitedError" || says(strings.ToLower(g.notice), "loop detected", "session turns"):
		r.Ending = failure(task.RunLimit, cmp.Or(e.Error.Message, g.notice), geminiLogin)
	case e.Error.Type == "FatalAuthenticationError":
		r.Ending = failure(task.AuthFailure, e.Error.Message, geminiLogin)
	case e.Status == "error":
		r.Ending = g.failure(cmp.Or(e.Error.Message, g.notice))
	case !g.replied && e.Stats != nil && e.Stats.Input == 0:
		r.Outcome, r.Detail = task.ContextOverflow, "Gemini sent no request, as it does when the prompt does not fit the model"
	default:
		r.Outcome, r.Answer = task.Done, string(g.answer)
	}
	if r.Model = g.model; e != nil && e.Stats != nil {
		r.Tokens = &task.Tokens{Input: e.Stats.Input, Output: e.Stats.Output}
	}
	return r, e != nil
}

func (g *gemini) failure(message string) task.Ending {
	lower := strings.ToLower(message)
	outcome := outcomeOfError(lower, cmp.Or(statedStatus(lower), g.status))
	// Google's quotas all come back in time, unless it speaks of money.
	if outcome == task.OutOfCredit && says(lower, "quota exceeded", "current quota") && !says(lower, "credit", "spending cap") {
		outcome = task.Throttled
	}
	ending := failure(outcome, message, geminiLogin)
	if outcome == task.Throttled {
		ending.RetryAfter = cmp.Or(statedDelay(lower), g.delay)
	}
	return ending
}
