package packet

import (
	"context"
	"slices"

	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/task"
)

// maxDiff is the size of the largest diff that a packet quotes.
const maxDiff = 16 << 10

// carry hands on the latest work that was kept. Work that was merely
// interrupted, or is the claimant's own, is applied. Work that failed is only
// shown, so that the attempt does not inherit its mistakes.
func (p *Packet) carry(ctx context.Context, m *land.Mirror, b *Brief, w *writer) error {
	attempts, base := b.Task.Attempts, b.Line.Tip
	var current task.Attempt
	if b.Task.State == task.Leased {
		current = *b.Task.Last()
		attempts, base = attempts[:len(attempts)-1], current.Base
	}
	var last *task.Attempt
	for i := range attempts {
		if attempts[i].Work != "" {
			last = &attempts[i]
		}
	}
	if last == nil || b.Task.State == task.Landed {
		return nil
	}

	w.paragraph("## Earlier work")
	interrupted := slices.Contains([]task.Outcome{
		task.Released, task.Throttled, task.Outage, task.AuthFailure, task.OutOfCredit, task.RunLimit,
	}, last.Outcome)
	if interrupted || last.ByHand() && current.ByHand() && last.Runner == current.Runner {
		tree, conflicts, err := m.Pick(ctx, last.Base, last.Work, base)
		if err != nil {
			return err
		}
		if len(conflicts) == 0 {
			w.paragraph("The work of attempt %d (%s) is already in the folder: `git status` shows it. Check it and carry on from there.", last.Number, last.Outcome)
			p.Resume, err = m.Commit(ctx, tree, "Resumed work\n", base)
			return err
		}
	}

	p.Earlier = last.Work
	w.paragraph("The change of attempt %d is not applied. To start from it, type `git cherry-pick -n %s`.", last.Number, last.Work)
	diff, whole, err := m.Excerpt(ctx, last.Base, last.Work, maxDiff)
	if whole {
		w.block("diff", diff)
	}
	return err
}
