package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Turn waits until fewer than limit others on this machine are running the
// project's checks. A limit of 0 never waits.
func (y *Yard) Turn(ctx context.Context, limit int) (leave func(), err error) {
	if limit == 0 {
		return func() {}, nil
	}
	if err := os.MkdirAll(y.dir, 0o700); err != nil {
		return nil, err
	}
	for {
		for n := range limit {
			lock := flock.New(filepath.Join(y.dir, fmt.Sprintf("checks-%d.lock", n)))
			if locked, err := lock.TryLock(); locked || err != nil {
				return func() { _ = lock.Close() }, err // the lock goes with the descriptor
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}
