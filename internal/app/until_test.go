package app

import (
	"testing"
	"time"
)

func TestParseUntil(t *testing.T) {
	now := time.Date(2027, 1, 2, 22, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]time.Duration{
		"8h": 8 * time.Hour, "23:30": 90 * time.Minute, "7:00": 9 * time.Hour, "7 AM": 9 * time.Hour, "22:00": 24 * time.Hour,
		"2027-01-02T22:00:00Z": time.Hour, "2027-01-02T20:00:00Z": 0, "7": 0, "-1h": 0, "25:00": 0,
	} {
		if got, err := ParseUntil(text, now); (err != nil) != (want == 0) || err == nil && got.Sub(now) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}
