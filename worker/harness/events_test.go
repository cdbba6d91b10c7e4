package harness

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/task"
)

// The streams and messages in this file are invented variations, not recordings.

func TestEventsSurviveSplitsAndNoise(t *testing.T) {
	var got []string
	s := events(func(e codexEvent) { got = append(got, e.Type) })
	stream := "warning\n{broken\n" + `{"message":7,"type":"a"}` + "\r\n" +
		`{"type":"huge","message":"` + strings.Repeat("x", 3*maxEvent) + "\"}\n" + `{"type":"b"}`
	for piece := range slices.Chunk([]byte(stream), 13) {
		_, _ = s.Write(piece)
	}
	s.endLine()
	if !slices.Equal(got, []string{"a", "b"}) || cap(s.line) > 2*maxEvent {
		t.Errorf("read %q with a buffer of %d bytes", got, cap(s.line))
	}
}

func TestClaudeVariations(t *testing.T) {
	const failed = `{"type":"result","is_error":true,"terminal_reason":"api_error","api_error_status":`
	for stream, want := range map[string]task.Outcome{
		failed + `403}`: task.AuthFailure,
		failed + `502,"result":"usage limit reached"}`: task.Outage,
		failed + `400}`: task.Crashed,
		`{"type":"rate_limit_event","rate_limit_info":{"status":"allowed","resetsAt":1798902000}}` + "\n" + failed + `429}`: task.Throttled,
		`{"type":"result","is_error":true,"terminal_reason":"something_new"}`:                                               task.Crashed,
		`{"type":"result"}`: task.Crashed,
		`{"type":"result","is_error":false}` + "\n" + `{"type":"assistant"}`: task.Crashed,
		"429 usage limit reached": task.Crashed,
	} {
		s := session(t)
		s.Prompt = stream
		r := mustRun(t, scripted(t, config.Claude, "cat"), s)
		if r.Outcome != want || !r.ResetAt.IsZero() || want == task.Crashed && !strings.Contains(r.Detail, stream) {
			t.Errorf("%s\nended %+v, want %s", stream, r.Ending, want)
		}
	}
}

func TestCodexVariations(t *testing.T) {
	at := func(month time.Month, day, hour, minute int) task.Ending {
		return task.Ending{Outcome: task.Throttled, ResetAt: time.Date(2027, month, day, hour, minute, 0, 0, time.UTC)}
	}
	after := func(d time.Duration) task.Ending { return task.Ending{Outcome: task.Throttled, RetryAfter: d} }
	for message, want := range map[string]task.Ending{
		"You've hit your usage limit. Try again at 11:59 PM.":                  at(1, 2, 23, 59),
		"You've hit your usage limit. Try again at Feb 22nd, 2027 12:05 AM.":   at(2, 22, 0, 5),
		"You've hit your usage limit. Try again at 9:00 AM.":                   after(0),
		"You've hit your usage limit. Try again in 2 days 3 hours 1 minute.":   after(51*time.Hour + time.Minute),
		"Rate limit reached: Limit 401, Used 500. Please try again in 250ms.":  after(250 * time.Millisecond),
		"stream disconnected: Rate limit reached. Please try again in 1m2.5s.": after(62500 * time.Millisecond),
		"unexpected status 429: insufficient_quota":                            {Outcome: task.OutOfCredit},
		"exceeded retry limit, last status: 503 Service Unavailable":           {Outcome: task.Outage},
		"stream disconnected: your input exceeds the context window":           {Outcome: task.ContextOverflow},
		"unexpected status 404 Not Found: the model is unavailable":            {Outcome: task.Crashed},
		"something new": {Outcome: task.Crashed},
	} {
		want.Detail = message
		if got := codexFailure(message, recordedAt()); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	}
}
