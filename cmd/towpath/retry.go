package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
)

func (c *cli) retry() *cobra.Command {
	cmd := &cobra.Command{Use: "retry ID", Short: "Give a blocked or closed task fresh attempts", Example: "  towpath retry T002"}
	return c.onTask(cmd, func(ctx context.Context, a *app.App, id task.ID) error {
		return c.decide(ctx, a, api.Decision{Verb: api.Retry, Task: id}, "reopened")
	}, task.Blocked, task.Closed)
}
