package land

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/towpath/towpath/internal/git"
	"github.com/towpath/towpath/internal/task"
)

// Submodule is a pinned commit that the user's copy of a submodule has.
type Submodule struct {
	// Path is from the root of the outermost repository.
	Path   string
	Commit task.GitID

	repo    git.Repo
	objects string
}

// Pack writes the commit and its files, without its history.
func (s Submodule) Pack(ctx context.Context, w io.Writer) error {
	return s.repo.Stream(ctx, strings.NewReader(s.objects), w, "pack-objects", "--stdout", "--delta-base-offset", "-q")
}

// Submodules returns those that a commit pins, each before the ones inside it.
// It refuses if the user's work tree cannot supply one.
func (m *Mirror) Submodules(ctx context.Context, commit task.GitID) ([]Submodule, error) {
	return m.inside(ctx, Submodule{Commit: commit, repo: m.Repo})
}

func (m *Mirror) inside(ctx context.Context, outer Submodule) ([]Submodule, error) {
	paths, err := declared(ctx, outer.repo, outer.Commit)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	entries, err := outer.repo.Run(ctx, "ls-tree", "-r", "-d", "-z", "--full-tree", string(outer.Commit))
	if err != nil {
		return nil, err
	}
	var all []Submodule
	for _, entry := range git.Fields(entries) {
		object, name, _ := strings.Cut(entry, "\t")
		commit, pinned := strings.CutPrefix(object, "160000 commit ")
		if !pinned || !paths[name] || !filepath.IsLocal(name) {
			continue
		}
		s := Submodule{Path: path.Join(outer.Path, name), Commit: task.GitID(commit)}
		// With no protocol allowed, a partial clone cannot fetch what it lacks.
		s.repo = git.Repo{Dir: filepath.Join(m.user.Cwd, s.Path, ".git"), Cwd: m.user.Cwd}.With("GIT_ALLOW_PROTOCOL=")
		if s.objects, err = s.repo.Feed(ctx, "", "rev-list", "--objects", "--no-walk", commit, "--"); git.Exited(err, 128) {
			return nil, task.Refuse(task.Failed, "the submodule %q cannot be filled: your copy of it is not initialised, or lacks commit %.12s; "+
				"type `git submodule update --init --recursive` on the base branch, or set `submodules = false` in towpath.toml", s.Path, commit)
		} else if err != nil {
			return nil, err
		}
		nested, err := m.inside(ctx, s)
		if err != nil {
			return nil, err
		}
		all = append(append(all, s), nested...)
	}
	return all, nil
}

// declared returns the paths that `git submodule update` would fill.
func declared(ctx context.Context, repo git.Repo, commit task.GitID) (map[string]bool, error) {
	out, err := repo.Run(ctx, "config", "--no-includes", "--blob", string(commit)+":.gitmodules", "-z", "--get-regexp", `^submodule\..*\.(path|update)$`)
	if git.Exited(err, 1) {
		return nil, nil
	}
	settings := map[string]string{}
	for _, entry := range git.Fields(out) {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
	}
	paths := map[string]bool{}
	for key, value := range settings {
		if section, ok := strings.CutSuffix(key, ".path"); ok && settings[section+".update"] != "none" {
			paths[path.Clean(value)] = true
		}
	}
	return paths, err
}
