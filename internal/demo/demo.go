// Package demo makes the project that `towpath demo` works on: a half-built
// trip planner in sh, with a backlog, its failing tests and two scripted agents.
//
// Call [Create]. Only the agents are pretend: the project, its tests and its
// repository are real, and need no compiler, network or account.
//
// The throttled task waits for all the others but two, which share a file and so
// never run together. Whichever pool is throttled, the other has a slot free.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed project
var files embed.FS

// Create makes dir a new git repository, with the project as the one commit on
// its branch main. dir must be empty or absent, and is left empty on failure.
func Create(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("make the demo's folder: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("read the demo's folder: %w", err)
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty; give --dir a new or empty folder", dir)
	}
	project, err := fs.Sub(files, "project")
	if err != nil {
		return err
	}
	// Of two calls that both found dir empty, only one gets past this, so the
	// other never removes its files.
	if err := os.Mkdir(filepath.Join(dir, ".git"), 0o755); err != nil {
		return fmt.Errorf("make the demo's repository: %w", err)
	}
	if err := populate(ctx, dir, project); err != nil {
		return errors.Join(fmt.Errorf("make the demo in %s: %w", dir, err), remove(dir, project))
	}
	return nil
}

func populate(ctx context.Context, dir string, project fs.FS) error {
	if err := os.CopyFS(dir, project); err != nil {
		return err
	}
	// Embedding drops the executable bit.
	if err := os.Chmod(filepath.Join(dir, "canal"), 0o755); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// The settings are stored in the repository so that they also outrank the
	// user's own in later commands.
	for _, args := range [][]string{
		{"init", "--initial-branch=main", "--template="},
		{"config", "user.name", "towpath demo"},
		{"config", "user.email", "demo@towpath.invalid"},
		{"config", "commit.gpgSign", "false"},
		{"config", "core.autocrlf", "false"},
		{"config", "core.hooksPath", os.DevNull},
		{"config", "core.attributesFile", os.DevNull},
		{"add", "--force", "."},
		{"commit", "--message", "Start the canal trip planner"},
	} {
		if _, err := git(ctx, dir, args...); err != nil {
			return err
		}
	}
	return nil
}

// git ignores the user's configuration and GIT_ variables, which could add
// hooks and signing or point it at another repository.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w %s", args[0], err, strings.TrimSpace(string(out)))
	}
	return string(out), nil
}

// remove deletes only what Create may have written.
func remove(dir string, project fs.FS) error {
	entries, err := fs.ReadDir(project, ".")
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return errors.Join(err, os.RemoveAll(filepath.Join(dir, ".git")))
}
