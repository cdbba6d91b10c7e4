package sandbox

import (
	"context"
	"io"
	"reflect"
	"sync"
	"time"
)

const (
	tick = 100 * time.Millisecond
	// A longer gap between ticks means that the runner was asleep or suspended.
	longestTick = time.Second
)

// awaitLimit reports whether limit passed, in waking time, before ctx ended.
func awaitLimit(ctx context.Context, limit time.Duration, last time.Time, ticks <-chan time.Time) bool {
	for limit > 0 {
		select {
		case <-ctx.Done():
			return false
		case now := <-ticks:
			limit -= min(now.Sub(last), longestTick)
			last = now
		}
	}
	return true
}

// meter passes on a command's output up to a limit, and stops the command there.
type meter struct {
	limit int64
	stop  func()
	tail  *Tail

	mu      sync.Mutex
	used    int64
	flooded bool
}

// streams returns one writer twice if it was given one twice, because that is
// what makes os/exec use a single pipe.
func (m *meter) streams(stdout, stderr io.Writer) (io.Writer, io.Writer) {
	out := &stream{m, stdout}
	if stdout != nil && reflect.ValueOf(stdout).Comparable() && stdout == stderr {
		return out, out
	}
	return out, &stream{m, stderr}
}

type stream struct {
	*meter
	to io.Writer
}

// Write never fails: a log that cannot be written must not change how the command ends.
func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := p
	if room := s.limit - s.used; s.limit > 0 && int64(len(p)) > room {
		kept, s.flooded = p[:room], true
		s.stop()
	}
	s.used += int64(len(kept))
	_, _ = s.tail.Write(kept)
	if s.to != nil && len(kept) > 0 {
		_, _ = s.to.Write(kept)
	}
	return len(p), nil
}
