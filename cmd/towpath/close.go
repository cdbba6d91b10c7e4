package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
)

func (c *cli) closeTask() *cobra.Command {
	var reason string
	var finished bool
	cmd := &cobra.Command{
		Use:     "close ID",
		Short:   "End a task without landing it: dropped, or finished elsewhere",
		Example: "  towpath close T002 --reason 'no longer needed'\n  towpath close T002 --finished",
	}
	cmd.Flags().StringVar(&reason, "reason", "", "record `TEXT` as the reason")
	cmd.Flags().BoolVar(&finished, "finished", false, "it was done some other way, so the tasks that depend on it may start")
	return c.onTask(cmd, func(ctx context.Context, a *app.App, id task.ID) error {
		d := api.Decision{Verb: api.Drop, Task: id, Note: cmp.Or(reason, "the operator dropped it")}
		if finished {
			d.Verb, d.Note = api.Finish, cmp.Or(reason, "it was finished elsewhere")
		}
		return c.decide(ctx, a, d, "closed")
	}, task.Blocked, task.Review, task.Draft, task.Ready, task.Waiting)
}
