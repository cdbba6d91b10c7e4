package app

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/towpath/towpath/coordinator"
	"github.com/towpath/towpath/coordinator/bus"
	"github.com/towpath/towpath/internal/api"
)

// patience is how long a process that holds the lock may fail to answer.
const patience = time.Minute

// seat is this process's chance to be the coordinator.
type seat struct {
	Project
	lock   *flock.Flock
	listen netip.AddrPort

	mu  sync.Mutex
	own *coordinator.Coordinator
}

func newSeat(p Project) *seat {
	return &seat{Project: p, lock: flock.New(filepath.Join(string(p.State), "coordinator.lock"))}
}

// address is a file that holds the coordinator's URL and process id.
func (s *seat) address() string { return filepath.Join(string(s.State), "coordinator.address") }

// take returns this process's coordinator, starting one if the lock is free,
// or nil if another process has it.
func (s *seat) take(ctx context.Context) (*coordinator.Coordinator, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.own != nil {
		return s.own, nil
	}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, err
	}
	// The port of a coordinator that was killed may be a stranger's by now.
	err := os.RemoveAll(s.address())
	if err == nil {
		s.own, err = coordinator.Start(ctx, coordinator.Options{Dir: s.State, Repo: s.Repo, Secret: s.secret, Listen: s.listen})
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s.own, os.WriteFile(s.address(), fmt.Appendf(nil, "%s %d\n", s.own.Bus.URL(), os.Getpid()), 0o600)
}

// broken reports whether this process's coordinator can no longer write the
// ledger. Then leave says why.
func (s *seat) broken() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.own == nil {
		return false
	}
	select {
	case <-s.own.Broken():
		return true
	default:
		return false
	}
}

func (s *seat) leave() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.own == nil {
		return nil
	}
	err := errors.Join(os.RemoveAll(s.address()), s.own.Close(), s.lock.Unlock())
	s.own = nil
	return err
}

// dial implements [api.Dialer].
func (s *seat) dial(ctx context.Context, id api.Identity, options ...nats.Option) (*nats.Conn, error) {
	options = slices.Concat(options, bus.Secret(s.secret).Options(id), []nats.Option{nats.Timeout(5 * time.Second)})
	for start, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 16*time.Millisecond) {
		own, err := s.take(ctx)
		if err != nil {
			return nil, err
		}
		if own != nil {
			return nats.Connect("", append(options, own.Bus.InProcess())...)
		}
		note, _ := os.ReadFile(s.address()) // missing or cut short while the coordinator changes
		url, pid, whole := strings.Cut(strings.TrimSpace(string(note)), " ")
		if whole {
			var conn *nats.Conn
			if conn, err = nats.Connect(url, options...); err == nil {
				return conn, nil
			}
		}
		if time.Since(start) > patience {
			return nil, errors.Join(fmt.Errorf("process %s holds the lock on %s but does not answer; resume it or end it", pid, s.State), err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}
