package packet

import (
	"context"

	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/task"
)

// maxDiff is the size of the largest diff that a packet quotes.
const maxDiff = 16 << 10

// carry hands on the latest work that was kept. Work that was merely
// interrupted, or is the claimant's own, is applied. Work that failed is only
// shown, so that the attempt does not inherit its mistakes.
func (p *Packet) carry(ctx context.Context, m *land.Mirror, b *Brief, w *writer) error {
	base, last := b.Line.Tip, b.Task.LastWork()
	var current task.Attempt
	if b.Task.State == task.Leased {
		current = *b.Task.Last()
		base = current.Base
	}
	if last == nil || b.Task.State == task.Landed {
		return nil
	}

	w.paragraph("## Earlier work")
	interrupted := last.Outcome == task.Released || last.Outcome == task.RunLimit || last.Outcome.BlamesProvider()
	if interrupted || last.ByHand() && current.ByHand() && last.Runner == current.Runner {
		var err error
		if p.Resume, err = m.Replay(ctx, last, base); err != nil || p.Resume != "" {
			w.paragraph("The work of attempt %d (%s) is already in the folder: `git status` shows it. Check it and carry on from there.", last.Number, last.Outcome)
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
