package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
)

func (c *cli) packet() *cobra.Command {
	cmd := &cobra.Command{Use: "packet ID", Short: "Print what an agent is told about a task", Example: "  towpath packet T002"}
	return c.onTask(cmd, func(ctx context.Context, a *app.App, id task.ID) error {
		packet, err := a.Packet(ctx, id)
		switch {
		case err != nil:
			return err
		case c.json:
			c.emit(struct {
				schema
				ID     task.ID `json:"id"`
				Packet string  `json:"packet"`
			}{ID: id, Packet: packet})
		default:
			c.out.say(normal, "%s", packet)
		}
		return nil
	})
}
