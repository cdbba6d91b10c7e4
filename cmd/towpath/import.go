package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/app"
)

func (c *cli) importBacklog() *cobra.Command {
	var checks []string
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "import PATH",
		Short:   "Read a backlog, or bring the ledger up to date with it",
		Example: "  towpath import backlog.md\n  towpath import prd.md --check 'make test' --dry-run",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringArrayVar(&checks, "check", nil, "give the check `CMD` to the tasks that have none; may be repeated")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count what would change, and change nothing")
	cmd.RunE = c.inProject(func(ctx context.Context, a *app.App, args []string) error {
		reply, err := a.Import(ctx, args[0], checks, dryRun)
		switch {
		case err != nil:
			return err
		case c.json:
			reply.Warnings = list(reply.Warnings)
			c.emit(struct {
				schema
				api.ImportReply
				DryRun bool `json:"dry_run"`
			}{ImportReply: reply, DryRun: dryRun})
			return nil
		}
		c.reportImport(c.out, args[0], reply)
		if dryRun {
			c.out.say(normal, "dry run: nothing was changed")
		}
		return nil
	})
	return cmd
}

func (c *cli) reportImport(to *printer, path string, r api.ImportReply) {
	for _, warning := range r.Warnings {
		c.err.say(yellow, "warning: %s", warning)
	}
	to.say(normal, "%s: %s, %s (%d added, %d updated, %d unchanged, %d dropped)",
		path, count(r.Tasks, "task"), count(r.Edges, "edge"), r.Added, r.Updated, r.Unchanged, r.Dropped)
}
