package app

import (
	"context"

	"github.com/towpath/towpath/coordinator/ledger"
	"github.com/towpath/towpath/coordinator/packet"
	"github.com/towpath/towpath/internal/task"
)

// Packet returns what an agent is, or would be, told about a task.
func (a *App) Packet(ctx context.Context, id task.ID) (string, error) {
	var brief *packet.Brief
	err := a.view(ctx, func(v *ledger.View) error {
		r, err := v.Task(id)
		if err != nil {
			return err
		}
		snap, err := v.Around(r)
		if err == nil {
			brief, err = packet.Gather(a.restore(snap), id)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	p, err := packet.Build(ctx, a.mirror(), brief)
	return p.Text, err
}
