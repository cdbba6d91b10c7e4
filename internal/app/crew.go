package app

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/worker/checkout"
)

// localVerifier is the name under which this machine's verifiers work.
const localVerifier = "local"

// crew is the workers that a command has started.
type crew struct {
	group *errgroup.Group
	ctx   context.Context
}

func (c *crew) start(loop func(context.Context) error) {
	c.group.Go(func() error { return loop(c.ctx) })
}

// withCrew runs verifiers, the judges, and any workers that lead adds, until lead returns
// or one of them fails. It returns once all have saved their work.
func (a *App) withCrew(ctx context.Context, judges []config.Agent, lead func(context.Context, *crew) error) error {
	settings, err := a.Config()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c := new(crew)
	c.group, c.ctx = errgroup.WithContext(ctx)
	for range settings.Verifiers {
		c.start(a.worker(api.Verifier, localVerifier).Verify)
	}
	for _, agent := range judges {
		c.start(func(ctx context.Context) error { return a.worker(api.Judge, agent.Name).Judge(ctx, agent) })
	}
	err = lead(c.ctx, c)
	stop()
	return cmp.Or(c.group.Wait(), err)
}

// until calls done now and after each change to the ledger, until it says yes.
func (a *App) until(ctx context.Context, done func() (bool, error)) error {
	changed := a.operator().Watch(api.Changed)
	defer changed.Stop()
	for {
		// A watch hears nothing without a connection, and a read makes none.
		if err := a.operator().Connect(ctx); err != nil {
			return err
		}
		if over, err := done(); over || err != nil {
			return err
		}
		select {
		case <-changed.C:
		case <-time.After(time.Second): // the end of a pause is no event
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// recoverRunners reports what killed runners left in their checkouts.
func (a *App) recoverRunners(ctx context.Context) error {
	left, err := a.yard.Tenanted(func(t *checkout.Tenant) bool { return t.Holder.Role == api.Runner })
	for _, c := range left {
		err = errors.Join(err, a.worker(api.Runner, c.Tenant.Holder.Name).Recover(ctx, c))
	}
	return err
}
