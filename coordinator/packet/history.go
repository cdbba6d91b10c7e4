package packet

import (
	"slices"
	"strings"

	"github.com/towpath/towpath/coordinator/gate/diff"
	"github.com/towpath/towpath/coordinator/gate/secret"
	"github.com/towpath/towpath/internal/task"
)

const (
	// shownLessons is how many failures a packet tells of, besides the latest findings.
	shownLessons = 3
	// shortOutput is how much of a check's output is kept in a lesson, or after an overflow.
	shortOutput = 1500
)

// history is what the failed attempts at a task have to teach. It reads
// nothing from a runner's account but the outcome.
type history struct {
	failures []task.Attempt
	// judged indexes the latest failure that has findings or a reason, or is -1.
	judged int
	// overflows counts all context overflows, and justOverflowed those since any other failure.
	overflows, justOverflowed int
}

func recall(attempts []task.Attempt) history {
	h := history{judged: -1}
	for _, a := range attempts {
		switch {
		case len(a.Findings) > 0 || a.Reason != "":
			h.judged = len(h.failures)
		case ending(a.Outcome) == "":
			continue
		}
		h.failures = append(h.failures, a)
		if a.Outcome == task.ContextOverflow {
			h.overflows++
			h.justOverflowed++
		} else {
			h.justOverflowed = 0
		}
	}
	return h
}

// ending words a failure that the gate never saw.
func ending(o task.Outcome) string {
	switch o {
	case task.ContextOverflow:
		return "ran out of context. Read only what you need, and keep the output of commands short"
	case task.RunLimit:
		return "ran out of time or turns. Make the checks pass before anything else"
	case task.Crashed:
		return "crashed before it had finished"
	}
	return ""
}

func (h history) findings(w *writer) {
	if h.judged < 0 {
		return
	}
	limit := 0
	if h.justOverflowed > 0 {
		limit = shortOutput / h.justOverflowed
	}
	w.paragraph("## Findings on earlier attempts")
	w.failure(h.failures[h.judged], limit)
}

func (h history) lessons(w *writer) {
	var others []task.Attempt
	for i, a := range slices.Backward(h.failures) {
		if i != h.judged && len(others) < shownLessons {
			others = append(others, a)
		}
	}
	if len(others) > 0 {
		w.paragraph("## Lessons from failed attempts")
	}
	for _, a := range others {
		w.failure(a, shortOutput)
	}
}

// failure tells of an attempt, with the last limit bytes of each output, or all if that is 0.
func (w *writer) failure(a task.Attempt, limit int) {
	if how := ending(a.Outcome); how != "" {
		w.paragraph("Attempt %d %s.", a.Number, how)
	}
	if a.Reason != "" {
		w.paragraph("Attempt %d was rejected by the operator: %s", a.Number, a.Reason)
	}
	for _, f := range a.Findings {
		w.paragraph("Attempt %d, %s: %s.", a.Number, f.Name, f.Detail)
		output := redact(f.Output)
		if limit > 0 && len(output) > limit {
			output = strings.ToValidUTF8(output[len(output)-limit:], "")
		}
		if output != "" {
			w.block("text", output)
		}
	}
}

func secrets(text string) []secret.Hit { return secret.Scan([]diff.File{{New: []byte(text)}}) }

func redact(text string) string {
	for _, hit := range secrets(text) {
		text = strings.ReplaceAll(text, hit.Value, task.Redacted)
	}
	return text
}
