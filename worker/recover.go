package worker

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/durable"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/checkout"
)

// draftPath lies beside the checkout, where no command can reach.
func draftPath(c *checkout.Checkout) string { return filepath.Join(filepath.Dir(c.Dir), "report.json") }

// draft puts the report on disk as it stands, for [Worker.Recover].
func (a *Attempt) draft() error {
	data, err := json.Marshal(a.Report)
	if err != nil {
		return err
	}
	return durable.WriteFile(draftPath(a.Checkout), data)
}

// Recover reports the attempt that a killed runner left in a checkout. If its
// agent had ended, that is the report it would have made. Otherwise it is
// released, and the next attempt carries on from its work. The worker must be
// that runner.
func (w *Worker) Recover(ctx context.Context, c *checkout.Checkout) error {
	a := &Attempt{Checkout: c}
	data, _ := os.ReadFile(draftPath(c)) // there is none while the agent runs
	if json.Unmarshal(data, &a.Report) != nil || a.Hold != c.Tenant.Hold {
		a.Report = api.Report{Hold: c.Tenant.Hold, Account: task.Account{Ending: stopped()}}
		a.take(ctx)
	}
	w.teardown(ctx, c)
	_, err := w.report(ctx, a, nil)
	return err
}

// Abandon gives back a lease of this runner that has no checkout.
func (w *Worker) Abandon(ctx context.Context, hold api.Hold) error {
	_, err := api.Pull.Call(ctx, w.Client, api.PullRequest{Report: &api.Report{Hold: hold, Account: task.Account{Ending: stopped()}}})
	if task.Refused(err, task.LeaseLost) {
		return nil
	}
	return err
}
