package coordinator

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/coordinator/land"
	"github.com/towpath/towpath/internal/durable"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/proof"
)

// conclude records the verdict of a trial on the tip.
func (c *Coordinator) conclude(ctx context.Context, t *trial) error {
	if t.err != nil {
		return t.err
	}
	id, queued, v := t.Task.Spec.ID, t.Task.Last().Queued, t.verdict
	var landing core.Landing
	if v.Lands() {
		var err error
		if landing, err = c.sign(ctx, t.candidate, statement(t)); err != nil {
			return err
		}
		landing.Evidence, landing.Passed = v.Evidence, v.Passed
	}
	return c.writer.own(func(s *core.State) error {
		switch {
		case !t.Current(s):
			return nil // it is tried again as it now stands
		case v.Tip != nil:
			v.Tip.Record(s)
			return nil
		case v.Lands():
			return s.Land(id, queued, landing)
		}
		return s.Judge(id, queued, v.Findings)
	})
}

// sign completes a statement about a candidate, stores its patch and signs both.
func (c *Coordinator) sign(ctx context.Context, candidate land.Candidate, p proof.Predicate) (core.Landing, error) {
	landing := core.Landing{Commit: candidate.Commit, Parent: candidate.Parent.Commit}
	var line core.Line
	var last task.Seq
	err := c.writer.own(func(s *core.State) error {
		line, last = s.Line(), s.Seq()
		return nil
	})
	if err != nil {
		return landing, err
	}
	hash, err := c.events.Hash(ctx, last)
	if err != nil {
		return landing, err
	}
	p.Events.Last, p.Events.Hash, p.LandedAt = int64(last), hex.EncodeToString(hash[:]), now()
	p.Commit = proof.Commit{ID: string(candidate.Commit), Tree: string(candidate.Tree), Parent: string(candidate.Parent.Commit)}

	// The patch is kept because another version of git may word it differently.
	var patch bytes.Buffer
	if err := c.mirror.Patch(ctx, &patch, candidate.Parent.Commit, candidate.Commit); err != nil {
		return landing, err
	}
	digest := sha256.Sum256(patch.Bytes())
	landing.Patch = hex.EncodeToString(digest[:])
	if err := durable.WriteFile(c.dir.Patch(landing.Patch), patch.Bytes()); err != nil {
		return landing, err
	}
	keys, err := c.keys()
	if err != nil {
		return landing, err
	}
	bundle, log, err := keys.Sign(proof.Log(line.Log), p, patch.Bytes())
	landing.Bundle, landing.Log = string(bundle), core.ProofLog(log)
	return landing, err
}

// deliver moves the branches to the tip and finishes the landings under way.
// The caller holds c.line.
func (c *Coordinator) deliver(ctx context.Context) error {
	_, line, err := c.rules()
	if err != nil {
		return err
	}
	delivered, problem, err := c.mirror.Deliver(ctx, line)
	if err != nil {
		return err
	}
	return c.writer.own(func(s *core.State) error {
		s.Deliver(delivered, problem)
		return nil
	})
}

// follow brings the line up to date with its base, and the user's branch with the line.
func (c *Coordinator) follow(ctx context.Context) error {
	c.line.Lock()
	defer c.line.Unlock()
	policy, line, err := c.rules()
	if err != nil {
		return err
	}
	next, err := c.mirror.Follow(ctx, policy.Base, line)
	if err != nil {
		return err
	}
	err = c.writer.own(func(s *core.State) error {
		s.Rebase(next.Branch, next.Base, next.Tip)
		return nil
	})
	if err != nil {
		return err
	}
	return c.deliver(ctx)
}
