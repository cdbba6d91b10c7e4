package app

import (
	"strings"
	"time"

	"github.com/towpath/towpath/internal/task"
)

// ParseUntil reads the end of a shift: a length of time, the next time that a
// clock shows, or a moment in RFC 3339.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return now.Add(d).Round(0), nil // on the wall clock, which goes on during sleep
	}
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3:04pm"} {
		if t, err := time.Parse(layout, strings.ToLower(strings.ReplaceAll(text, " ", ""))); err == nil {
			end := time.Date(now.Year(), now.Month(), now.Day(), t.Hour(), t.Minute(), t.Second(), 0, now.Location())
			if !end.After(now) {
				end = end.AddDate(0, 0, 1)
			}
			return end, nil
		}
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil && t.After(now) {
		return t, nil
	}
	return time.Time{}, task.Refuse(task.BadInput, "--until takes a time to come, such as 07:30, 7am, 8h or 2030-01-31T07:30:00Z, not %q", text)
}
