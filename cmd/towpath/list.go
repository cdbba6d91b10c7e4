package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
)

func (c *cli) list() *cobra.Command {
	var limit uint
	var state string
	cmd := &cobra.Command{Use: "list", Short: "List the tasks", Example: "  towpath list --in blocked", Args: cobra.NoArgs}
	cmd.Flags().UintVar(&limit, "limit", 0, "list at most `N` tasks")
	cmd.Flags().StringVar(&state, "in", "", "list only the tasks in `STATE`")
	cmd.RunE = c.inProject(func(ctx context.Context, a *app.App, _ []string) error {
		if state != "" && !slices.Contains(task.States(), task.State(state)) {
			return task.Refuse(task.BadInput, "--in takes one of %v, not %q", task.States(), state)
		}
		records, err := a.Tasks(ctx, task.State(state), int(limit))
		if err != nil {
			return err
		}
		tasks := make([]*taskJSON, len(records))
		for i, r := range records {
			tasks[i] = taskToJSON(r, "")
		}
		if c.json {
			c.emit(struct {
				schema
				Tasks []*taskJSON `json:"tasks"`
			}{Tasks: tasks})
			return nil
		}
		var rows [][]cell
		for _, t := range tasks {
			if len(t.Findings) > 0 {
				t.Title += " (" + join(t.Findings) + ")"
			}
			rows = append(rows, []cell{text(t.ID), stateCell(t.State), text(t.Title)})
		}
		if c.out.table("", rows); len(rows) == 0 {
			c.err.say(normal, "no tasks")
		}
		return nil
	})
	return cmd
}

func join[S ~string](items []S) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = string(item)
	}
	return strings.Join(words, ", ")
}
