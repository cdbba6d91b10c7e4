package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/proof"
)

func (c *cli) proof() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "proof",
		Short:   "Export and verify the signed proofs of landed work",
		Example: "  towpath proof export T002 --out t002\n  towpath proof key > coordinator.pub\n  towpath proof verify t002 --key coordinator.pub",
	}
	cmd.AddCommand(c.proofExport(), c.proofVerify(), c.proofKey())
	return cmd
}

func (c *cli) proofExport() *cobra.Command {
	var out string
	cmd := &cobra.Command{Use: "export ID --out DIR", Short: "Write the proof and patch of a landed task, or of a commit, to a folder", Example: "  towpath proof export T002 --out t002"}
	cmd.Flags().StringVar(&out, "out", "", "write to `DIR`")
	return c.onTask(cmd, func(ctx context.Context, a *app.App, id task.ID) error {
		if out == "" {
			return task.Refuse(task.BadInput, "say where to write the proof, with --out DIR")
		}
		export, err := a.Proof(ctx, id)
		if err == nil {
			err = export.Write(out)
		}
		if err != nil {
			return err
		}
		c.result(struct {
			schema
			ID  task.ID `json:"id"`
			Dir string  `json:"dir"`
		}{ID: id, Dir: out}, normal, "wrote the proof of %s to %s", id, out)
		return nil
	}, task.Landed)
}

func (c *cli) proofVerify() *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use:     "verify DIR --key FILE",
		Short:   "Verify an exported proof; needs no repository, state or network",
		Example: "  towpath proof verify t002 --key coordinator.pub",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "trust the public key in `FILE`, and no other")
	cmd.RunE = c.plain(func(_ context.Context, args []string) error {
		if keyFile == "" {
			return task.Refuse(task.BadInput, "give the key that you trust, with --key FILE; `towpath proof key` prints it")
		}
		key, err := os.ReadFile(keyFile)
		if err != nil {
			return task.Refuse(task.BadInput, "--key: %v", err)
		}
		if info, err := os.Stat(args[0]); err != nil || !info.IsDir() {
			return task.Refuse(task.BadInput, "%s is not a folder; give one that `towpath proof export ID --out DIR` wrote", args[0])
		}
		export, err := proof.ReadExport(args[0])
		if err != nil {
			return err
		}
		p, err := export.Verify(key)
		switch {
		case err != nil:
			return fmt.Errorf("the proof in %s is not valid: %w", args[0], err)
		case c.json:
			c.emit(struct {
				schema
				Verified  bool            `json:"verified"`
				Predicate proof.Predicate `json:"predicate"`
			}{Verified: true, Predicate: p})
		case p.Task != nil && p.Kind == proof.KindRevert:
			c.out.say(green, "verified: commit %s reverts %s (%s)", p.Commit.ID, p.Task.ID, p.Task.Title)
		case p.Task != nil:
			c.out.say(green, "verified: commit %s is %s (%s), with evidence %s", p.Commit.ID, p.Task.ID, p.Task.Title, p.Evidence)
		default:
			c.out.say(green, "verified: commit %s is a %s", p.Commit.ID, p.Kind)
		}
		return nil
	})
	return cmd
}

func (c *cli) proofKey() *cobra.Command {
	cmd := &cobra.Command{Use: "key", Short: "Print the public key that verifies this project's proofs", Example: "  towpath proof key > coordinator.pub", Args: cobra.NoArgs}
	cmd.RunE = c.inProject(func(_ context.Context, a *app.App, _ []string) error {
		keys, err := a.State.Keys()
		if err != nil {
			return err
		}
		c.result(struct {
			schema
			Key string `json:"key"`
		}{Key: string(keys.PublicKey())}, normal, "%s", keys.PublicKey())
		return nil
	})
	return cmd
}
