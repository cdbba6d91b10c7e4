package harness

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/internal/task"
)

// Everything in this file reads a CLI's or a provider's error message, in lower case.
var (
	statusPhrase = lazy.MustCompile(`\bstatus(?: code)?"?:? ?([45]\d\d)\b`)
	delayPhrase  = lazy.MustCompile(`(?:try again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	delayAmount  = lazy.MustCompile(`([\d.]+) ?(ms|milli|s|m|h|d)`)
)

func says(message string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(message, p) })
}

func statedStatus(message string) int {
	m := statusPhrase.FindStringSubmatch(message)
	if m == nil {
		return 0
	}
	status, _ := strconv.Atoi(m[1]) // it is three digits
	return status
}

// outcomeOfMessage is for errors that come with no code.
func outcomeOfMessage(message string) task.Outcome {
	return outcomeOfError(message, statedStatus(message))
}

// outcomeOfError takes an HTTP status, or 0. The order matters: a 429 can mean no
// credit, a 400 a bad key, and a broken stream can quote any other cause.
func outcomeOfError(message string, status int) task.Outcome {
	switch {
	case says(message, "usage limit", "usage_limit"):
		return task.Throttled
	case says(message, "insufficient_quota", "out of credit", "insufficient credit", "insufficient balance", "credit balance", "credits are depleted", "spend cap", "spending cap"):
		return task.OutOfCredit
	case says(message, "quota exceeded", "current quota"):
		// OpenAI means money by these words, and Google a rate, for which it names a metric or a delay.
		if statedDelay(message) > 0 || says(message, "metric", "resource_exhausted") {
			return task.Throttled
		}
		return task.OutOfCredit
	case says(message, "context window", "context length", "context_length", "context size", "ran out of room", "input token count", "prompt is too long"):
		return task.ContextOverflow
	case says(message, "api key not valid", "api key expired", "api_key_invalid"):
		return task.AuthFailure
	case status != 0:
		return outcomeOfStatus(status)
	case says(message, "rate limit", "rate_limit", "too many requests", "exhausted"):
		return task.Throttled
	case says(message, "could not be refreshed", "missing environment variable", "unauthorized", "authentication", "invalid_grant", "api key", "sign in again", "not logged in"):
		return task.AuthFailure
	case says(message, "at capacity", "high demand", "overloaded", "server error", "unavailable", "stream disconnected", "stream ended",
		"connection failed", "cannot connect", "fetch failed", "error sending request", "waiting for network", "timed out"):
		return task.Outage
	}
	return task.Crashed
}

// statedDelay reads delays such as "1.5s", "6m0s" and "2 days 3 hours".
func statedDelay(message string) time.Duration {
	m := delayPhrase.FindStringSubmatch(message)
	if m == nil {
		return 0
	}
	units := map[string]float64{"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
	var seconds float64
	for _, amount := range delayAmount.FindAllStringSubmatch(m[1], -1) {
		n, _ := strconv.ParseFloat(amount[1], 64)
		seconds += n * units[amount[2]]
	}
	return delay(seconds)
}
