package checkout

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/git"
	"github.com/towpath/towpath/internal/task"
)

// scratch returns the trusted repository with a throw-away index of the base.
// Git replaces an index and never edits one, so a link will do.
func (c *Checkout) scratch() (repo git.Repo, drop func(), err error) {
	repo = c.trusted()
	index := filepath.Join(repo.Dir, "index-"+rand.Text())
	return repo.With("GIT_INDEX_FILE=" + index), func() { _ = os.Remove(index) }, os.Link(c.index(), index)
}

// changes lists the paths that differ from the base, apart from ignored ones.
// A repository inside the checkout is listed as its folder, with a final slash.
func changes(ctx context.Context, repo git.Repo) (changed, deleted []string, err error) {
	out, err := repo.Run(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--ignore-submodules=all", "--no-renames")
	for _, entry := range git.Fields(out) {
		if entry[1] == 'D' {
			deleted = append(deleted, entry[3:])
		} else {
			changed = append(changed, entry[3:])
		}
	}
	return changed, deleted, err
}

// Begin marks the end of set-up: whatever changes from now on is work. It then
// applies the files of the commit resume, unless that is empty.
func (c *Checkout) Begin(ctx context.Context, client *api.Client, resume task.GitID) error {
	repo, drop, err := c.scratch()
	if err != nil {
		return err
	}
	defer drop()
	if len(c.contents.Recipe.Setup) > 0 {
		changed, deleted, err := changes(ctx, repo)
		if err != nil {
			return err
		}
		c.contents.Generated = map[string]Stamp{}
		for _, name := range slices.Concat(changed, deleted) {
			c.contents.Generated[name] = stamp(filepath.Join(c.Dir, name))
		}
	}
	if resume != "" {
		if err := errors.Join(c.yard.Fetch(ctx, client, resume), apply(ctx, repo, c.contents.Base, resume)); err != nil {
			return err
		}
	}
	c.contents.Ready = true
	return nil
}

// apply changes only the files in which two commits differ, so that what set-up
// did to the others stays.
func apply(ctx context.Context, repo git.Repo, from, to task.GitID) error {
	out, err := repo.Run(ctx, "diff-tree", "-r", "-z", "--name-only", string(from), string(to))
	if err != nil || out == "" {
		return err
	}
	_, err = repo.With("GIT_LITERAL_PATHSPECS=1").Feed(ctx, out, "restore", "--source="+string(to), "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// Progress returns the tree that the checkout holds, or "" if it holds no work.
// It takes no lock that an agent's git could meet.
func (c *Checkout) Progress(ctx context.Context) (task.GitID, error) { return c.snapshot(ctx, false) }

// Work is like [Checkout.Progress], for when nothing else is running there. A
// repository that was made inside the checkout loses its .git, and counts as files.
func (c *Checkout) Work(ctx context.Context) (task.GitID, error) { return c.snapshot(ctx, true) }

func (c *Checkout) snapshot(ctx context.Context, final bool) (task.GitID, error) {
	if !c.contents.Ready {
		return "", nil
	}
	repo, drop, err := c.scratch()
	if err != nil {
		return "", err
	}
	defer drop()
	changed, deleted, err := changes(ctx, repo)
	if err != nil {
		return "", err
	}
	changed, deleted = slices.DeleteFunc(changed, c.furnished), slices.DeleteFunc(deleted, c.furnished)
	nested := func(name string) bool { return strings.HasSuffix(name, "/") }
	if i := slices.IndexFunc(changed, nested); i >= 0 && final {
		if err := removeAll(filepath.Join(c.Dir, changed[i], ".git")); err != nil {
			return "", err
		}
		return c.snapshot(ctx, final)
	}
	if changed = slices.DeleteFunc(changed, nested); len(changed)+len(deleted) == 0 {
		return "", nil
	}
	for _, step := range []struct {
		flag  string
		paths []string
	}{{"--force-remove", deleted}, {"--add", changed}} {
		if len(step.paths) == 0 {
			continue
		}
		if _, err := repo.Feed(ctx, strings.Join(step.paths, "\x00"), "update-index", "--remove", step.flag, "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	return repo.ID(ctx, "write-tree")
}

// furnished reports whether towpath, and not the attempt, is behind a change.
func (c *Checkout) furnished(name string) bool {
	was, generated := c.contents.Generated[name]
	return generated && (strings.HasSuffix(name, "/") || was == stamp(filepath.Join(c.Dir, name))) || slices.Contains(c.contents.Copied, name)
}

// Send gives the coordinator the objects of a tree that the base lacks.
func (c *Checkout) Send(ctx context.Context, client *api.Client, tree task.GitID) (api.Blob, error) {
	r, w := io.Pipe()
	packed := make(chan struct{})
	go func() {
		defer close(packed)
		w.CloseWithError(c.trusted().Pack(ctx, w, tree, c.contents.Base+"^{tree}"))
	}()
	blob, err := client.Send(ctx, r)
	r.Close()
	<-packed
	return blob, err
}
