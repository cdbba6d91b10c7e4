package app

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/towpath/towpath/internal/api"
)

// Serve is the coordinator, with verifiers, until ctx ends. If another process
// is the coordinator now, it waits for its turn.
func (a *App) Serve(ctx context.Context, listen netip.AddrPort, observer Observer, listening func(url string)) error {
	if _, err := a.Config(); err != nil {
		return err
	}
	a.seat.listen = listen
	own, err := a.seat.take(ctx)
	for tries := 0; own == nil && err == nil; tries++ {
		if tries == 100 {
			a.log.Info("another towpath is the coordinator; waiting for it to end")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(10 * time.Millisecond):
			own, err = a.seat.take(ctx)
		}
	}
	if err != nil {
		return fmt.Errorf("starting the coordinator: %w", err)
	}
	if err := a.prepare(ctx, roster{}); err != nil {
		return err
	}
	feed, err := a.newFeed(ctx, observer)
	if err != nil {
		return err
	}
	defer feed.Close()
	listening(own.Bus.URL())
	err = a.withCrew(ctx, nil, func(ctx context.Context, _ *crew) error {
		follow := a.follower(ctx)
		return a.until(ctx, func() (bool, error) {
			select {
			case <-own.Broken():
				return true, nil // Close says why
			default:
				follow()
				return false, feed.catchUp(ctx)
			}
		})
	})
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// followEvery is how often a command that runs without end looks at the base.
const followEvery = 30 * time.Second

// follower returns a function that catches up with the base when that is due.
// Verifiers must be running.
func (a *App) follower(ctx context.Context) func() {
	last := time.Now()
	return func() {
		if time.Since(last) < followEvery {
			return
		}
		if _, err := api.CatchUp.Call(ctx, a.operator(), api.None{}); err != nil && ctx.Err() == nil {
			a.log.Warn(err.Error())
		}
		last = time.Now()
	}
}
