package land

import (
	"context"
	"fmt"
	"strings"

	"github.com/towpath/towpath/internal/git"
	"github.com/towpath/towpath/internal/task"
)

// Candidate is the very commit that lands if the checks pass on it.
type Candidate struct {
	// Snapshot is zero if there are Conflicts.
	Snapshot
	Parent    Snapshot
	Conflicts []string
}

// Propose merges a task's last attempt onto parent.
func (m *Mirror) Propose(ctx context.Context, r *task.Record, parent task.GitID) (c Candidate, err error) {
	if c.Parent, err = m.Snapshot(ctx, parent); err != nil {
		return c, err
	}
	a := r.Last()
	tree := c.Parent.Tree
	if a.Work != "" {
		if tree, c.Conflicts, err = m.Pick(ctx, a.Base, a.Work, parent); err != nil || len(c.Conflicts) > 0 {
			return c, err
		}
	}
	author, err := m.asUser(ctx)
	if err != nil {
		return c, err
	}
	message := fmt.Sprintf("%s: %s\n\nTowpath-Task: %[1]s\nTowpath-Runner: %[3]s\nTowpath-Attempt: %d\n", r.Spec.ID, r.Spec.Title, a.Runner, a.Number)
	c.Snapshot, err = m.commit(ctx, author, tree, message, parent)
	return c, err
}

// Pick applies the change from base to work, which is its child, onto another
// commit. It returns the tree, or the paths that conflict.
func (m *Mirror) Pick(ctx context.Context, base, work, onto task.GitID) (task.GitID, []string, error) {
	if base == onto {
		s, err := m.Snapshot(ctx, work)
		return s.Tree, nil, err
	}
	// Git 2.39 cannot be told the merge base, and base may have left the line's
	// history. So onto's tree gets a commit whose parent is base.
	target, err := m.Snapshot(ctx, onto)
	if err != nil {
		return "", nil, err
	}
	ours, err := m.Commit(ctx, target.Tree, "Merge target\n", base)
	if err != nil {
		return "", nil, err
	}
	return m.Merge(ctx, ours, work)
}

// asUser returns the mirror under the user's git identity, if they have one.
func (m *Mirror) asUser(ctx context.Context) (git.Repo, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.author != nil {
		return *m.author, nil
	}
	author := m.Repo
	ident, err := m.user.Run(ctx, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
	switch {
	case err == nil:
		name, rest, _ := strings.Cut(ident, " <")
		email, _, _ := strings.Cut(rest, ">")
		author = git.Own(m.Dir).As(name, email)
	case !git.Exited(err, 128):
		return author, err
	}
	m.author = &author
	return author, nil
}
