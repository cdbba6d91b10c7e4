package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/sandbox"
)

const (
	opencodeLogin = "run `opencode auth login`, or correct the provider's apiKey"
	// maxIdleSteps is how many steps in a row may call no tool, or repeat one call with one result.
	maxIdleSteps = 12
	// opencode's own back-off is at most 30 s, so a longer silence is a provider's retry-after.
	throttlePatience = time.Minute
	// After any other error, the silence may be a slow local server reading the prompt again.
	errorPatience = 10 * time.Minute
)

// opencodeRetry matches the log line of a failed request, unless it was only for a title.
var opencodeRetry = lazy.MustCompile(`message="stream error".* small=false .*error\.error="((?:[^"\\]|\\.)*)"`)

// opencode reads the output of `opencode run --format json`. That has no result
// event: the ending is the last step's, or an error that no step follows.
type opencode struct {
	lines
	log     lines
	stop    func()
	silence *time.Timer // runs from a failed request until the next event
	retry   task.Ending // of that request
	ending  task.Ending
	answer  string
	tokens  *task.Tokens

	lastCall  string
	idleSteps int
	looping   bool
}

type opencodeEvent struct {
	Type string `json:"type"`
	Part struct {
		Text      string `json:"text"`
		Synthetic bool   `json:"synthetic"`
		Reason    string `json:"reason"`
		Tool      string `json:"tool"`
		State     struct {
			Input  json.RawMessage `json:"input"`
			Output string          `json:"output"`
		} `json:"state"`
		Tokens *struct {
			Input     int64 `json:"input"`
			Output    int64 `json:"output"`
			Reasoning int64 `json:"reasoning"`
			Cache     struct {
				Read  int64 `json:"read"`
				Write int64 `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"part"`
	Error opencodeError `json:"error"`
}

type opencodeError struct {
	Name string `json:"name"`
	Data struct {
		Message string `json:"message"`
		Status  int    `json:"statusCode"`
		Body    string `json:"responseBody"`
		Headers struct {
			RetryAfter   string `json:"retry-after"`
			RetryAfterMS string `json:"retry-after-ms"`
		} `json:"responseHeaders"`
	} `json:"data"`
}

func newOpencode(stop func()) *opencode {
	o := &opencode{stop: stop}
	o.lines, o.log = events(o.read), lines{on: o.readLog}
	return o
}

func (*opencode) command(a config.Agent, _ bool) (args, env []string) {
	// A given title saves the request that would make one up.
	args = []string{program(a), "run", "--format", "json", "--title", "towpath", "--auto", "--print-logs", "--log-level", "ERROR"}
	if a.Model != "" {
		args = append(args, "-m", a.Model)
	}
	return append(args, a.Args...), []string{"OPENCODE_DISABLE_AUTOUPDATE=1"}
}

func (o *opencode) stderr() io.Writer { return &o.log }

// readLog bounds the wait after a failed request, which opencode sits out in silence, for hours if told to.
func (o *opencode) readLog(line []byte) {
	m := opencodeRetry.FindSubmatch(line)
	if m == nil {
		return
	}
	o.endRetry()
	lower, patience := strings.ToLower(string(m[1])), throttlePatience
	outcome := outcomeOfMessage(lower)
	switch {
	case says(lower, "usage limit", "usage_limit"):
		patience = 0
	case outcome == task.Throttled || outcome == task.OutOfCredit:
		outcome = task.Throttled // only the final error can tell the two apart
	default:
		outcome, patience = task.Outage, errorPatience
	}
	o.retry = failure(outcome, "ended while waiting to retry: "+string(m[1]), opencodeLogin)
	if outcome == task.Throttled {
		if o.retry.RetryAfter = statedDelay(lower); o.retry.RetryAfter > patience {
			patience = 0
		}
	}
	o.silence = time.AfterFunc(patience, o.stop)
}

func (o *opencode) endRetry() {
	if o.retry = (task.Ending{}); o.silence != nil {
		o.silence.Stop()
	}
}

func (o *opencode) read(e opencodeEvent) {
	o.endRetry()
	switch p := e.Part; e.Type {
	case "step_start":
		o.ending = task.Ending{}
	case "text":
		if p.Synthetic { // it has summarised, and goes on
			o.ending = task.Ending{}
		} else {
			o.answer = p.Text
		}
	case "tool_use":
		if call := p.Tool + string(p.State.Input) + p.State.Output; call != o.lastCall {
			o.lastCall, o.idleSteps = call, 0
		}
	case "step_finish":
		if t := p.Tokens; t != nil {
			o.tokens = plus(o.tokens, t.Input+t.Cache.Read+t.Cache.Write, t.Output+t.Reasoning)
		}
		switch p.Reason {
		case "stop":
			o.ending = task.Ending{Outcome: task.Done}
		case "length":
			o.ending = task.Ending{Outcome: task.RunLimit, Detail: "the model's reply was cut off at its output limit"}
		}
		if o.idleSteps++; o.idleSteps > maxIdleSteps {
			o.looping = true
			o.stop()
		}
	case "error":
		o.ending = e.Error.ending()
	}
}

func (o *opencode) result(sandbox.Exit) (r Result, final bool) {
	o.endLine()
	o.log.endLine()
	r.Ending, final = o.ending, o.ending.Outcome != ""
	if o.looping {
		r.Ending, final = task.Ending{Outcome: task.RunLimit, Detail: fmt.Sprintf("stopped in a loop, after %d steps that did nothing new", maxIdleSteps)}, true
	} else if !final {
		r.Ending = o.retry
	}
	o.endRetry()
	r.Answer, r.Tokens = o.answer, o.tokens
	return r, final
}

func (e opencodeError) ending() task.Ending {
	lower := strings.ToLower(e.Data.Message + "\n" + e.Data.Body)
	outcome := outcomeOfError(lower, e.Data.Status)
	switch {
	case e.Name == "ContextOverflowError":
		outcome = task.ContextOverflow
	case e.Name == "ProviderAuthError":
		outcome = task.AuthFailure
	case e.Name == "MessageOutputLengthError":
		outcome = task.RunLimit
	case e.Name == "APIError" && e.Data.Status == 0 && outcome == task.Crashed:
		outcome = task.Outage // no reply came
	case e.Name == "UnknownError" && outcome == task.Outage && says(lower, "server logs"):
		return task.Ending{Outcome: task.Crashed} // the server is opencode's own, and the cause is in its log
	}
	ending := failure(outcome, cmp.Or(e.Data.Message, e.Name), opencodeLogin)
	if outcome == task.Throttled {
		// A header that is absent or holds a date counts as zero.
		exact, _ := time.ParseDuration(e.Data.Headers.RetryAfterMS + "ms")
		rounded, _ := time.ParseDuration(e.Data.Headers.RetryAfter + "s")
		ending.RetryAfter = delay(cmp.Or(exact, rounded, statedDelay(lower)).Seconds())
		ending.ResetAt, _ = time.Parse(time.RFC1123, e.Data.Headers.RetryAfter)
	}
	return ending
}
