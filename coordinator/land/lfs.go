package land

import (
	"context"
	"strings"

	"github.com/towpath/towpath/internal/git"
	"github.com/towpath/towpath/internal/task"
)

// Whole refuses a commit whose checkouts would lack files, unless the recipe
// accepts that: those of a submodule that cannot be filled, and those in Git LFS.
func (m *Mirror) Whole(ctx context.Context, commit task.GitID, recipe task.Recipe) error {
	if !recipe.NoSubmodules {
		if _, err := m.Submodules(ctx, commit); err != nil {
			return err
		}
	}
	if recipe.LFSPointers {
		return nil
	}
	if attributes, err := m.grep(ctx, commit, `^[^#].*[[:space:]]filter=lfs`, ":(glob)**/.gitattributes"); len(attributes) == 0 {
		return err
	}
	pointers, err := m.grep(ctx, commit, `^version https://git-lfs\.github\.com/spec/v1$`, ".")
	if len(pointers) == 0 {
		return err
	}
	return task.Refuse(task.Failed, "this repository keeps files in Git LFS (%q, of %d in all), and checkouts would hold only their pointers, because towpath does not run git-lfs; "+
		"set `lfs_pointers = true` in towpath.toml to accept that, and if the checks need the contents, install git-lfs and fetch them in `setup`", pointers[0], len(pointers))
}

// grep returns the files of a commit that have a matching line.
func (m *Mirror) grep(ctx context.Context, commit task.GitID, pattern, pathspec string) ([]string, error) {
	out, err := m.Run(ctx, "grep", "-l", "-z", "-e", pattern, string(commit), "--", pathspec)
	if git.Exited(err, 1) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return git.Fields(strings.ReplaceAll(out, string(commit)+":", "")), nil
}
