package sandbox

import (
	"testing"
	"time"
)

func TestSleepDoesNotCountTowardsTheLimit(t *testing.T) {
	start := time.Unix(0, 0)
	ticks := make(chan time.Time, 100)
	for i := range cap(ticks) {
		ticks <- start.Add(8*time.Hour + time.Duration(i)*tick)
	}
	if !awaitLimit(t.Context(), longestTick+40*tick, start, ticks) || len(ticks) != 59 {
		t.Errorf("the limit passed after %d ticks, want the one that spans the night and 40 more", cap(ticks)-len(ticks))
	}
}
