package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/app"
)

func (c *cli) work() *cobra.Command {
	var agents []string
	var drain bool
	var until time.Time
	cmd := &cobra.Command{
		Use:     "work",
		Short:   "Run agents on whatever becomes ready, until stopped",
		Example: "  towpath work --agent codex\n  towpath work --drain",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringArrayVar(&agents, "agent", nil, "work with the agent `NAME`; may be repeated (default: every configured one)")
	cmd.Flags().BoolVar(&drain, "drain", false, "exit when there is nothing left for these agents")
	untilFlag(cmd, &until)
	cmd.RunE = c.inProject(func(ctx context.Context, a *app.App, _ []string) (err error) {
		shift := app.Shift{Forever: !drain, Until: until}
		if shift.Agents, err = a.Agents(agents); err != nil {
			return err
		}
		sum, err := c.shift(ctx, a, shift)
		if err == nil {
			c.summarise(shift, sum)
		}
		return err
	})
	return cmd
}
