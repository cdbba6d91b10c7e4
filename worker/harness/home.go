package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/towpath/towpath/internal/config"
)

// cliHome is the folder in which a CLI keeps its login, its settings and its sessions.
type cliHome struct {
	variable, folder, login string
	// settings are globs of what a run needs from the folder.
	settings []string
	// beside is a file that lies next to the folder, unless the variable is set.
	beside string
}

func homes() map[config.Harness]cliHome {
	return map[config.Harness]cliHome{
		config.Claude: {
			variable: "CLAUDE_CONFIG_DIR", folder: ".claude", login: ".credentials.json", beside: ".claude.json",
			settings: []string{".claude.json", "settings.json", "*.md", "agents", "commands", "hooks", "output-styles", "plugins", "rules", "skills"},
		},
		config.Codex: {
			variable: "CODEX_HOME", folder: ".codex", login: "auth.json",
			settings: []string{"*.toml", "*.md", ".env", "hooks.json", "agents", "prompts", "rules", "skills"},
		},
	}
}

// lookup returns a variable's value in env, where the last entry wins.
func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Logins returns the paths that hold the logins of agent CLIs, for a user with
// the given home folder and environment.
func Logins(home string, env []string) []string {
	paths := []string{
		filepath.Join(home, ".gemini"), filepath.Join(home, ".claude.json.backup"),
		filepath.Join(cmp.Or(lookup(env, "XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "opencode"),
	}
	for _, h := range homes() {
		paths = append(paths, filepath.Join(home, h.folder), filepath.Join(home, cmp.Or(h.beside, h.folder)))
		if moved := lookup(env, h.variable); filepath.IsAbs(moved) {
			paths = append(paths, moved)
		}
	}
	return paths
}

// LendHome fills dir with a home for one confined run of a CLI, and returns the
// variables that send the CLI there. Of all that the run writes in it, only the
// login goes back to the user's own. Call done when the run has ended.
func LendHome(name config.Harness, env []string, dir string) (vars []string, done func() error, err error) {
	h, ok := homes()[name]
	if !ok {
		return nil, func() error { return nil }, nil
	}
	own, lent := lookup(env, h.variable), filepath.Join(dir, h.folder)
	var sources []string
	if own == "" {
		own = filepath.Join(lookup(env, "HOME"), h.folder)
		if h.beside != "" {
			sources = append(sources, filepath.Join(lookup(env, "HOME"), h.beside))
		}
	}
	for _, glob := range h.settings {
		names, _ := fs.Glob(os.DirFS(own), glob) // the globs are valid
		for _, name := range names {
			sources = append(sources, filepath.Join(own, name))
		}
	}
	if err := os.MkdirAll(lent, 0o700); err != nil {
		return nil, nil, err
	}
	for _, source := range sources {
		if err := lend(source, filepath.Join(lent, filepath.Base(source))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	done, err = shareLogin(filepath.Join(own, h.login), dir, filepath.Join(h.folder, h.login))
	return []string{h.variable + "=" + lent}, done, err
}

// lend copies a file, which the CLI may then rewrite, or links to a folder, which stays read-only.
func lend(source, to string) error {
	data, err := os.ReadFile(source)
	if errors.Is(err, syscall.EISDIR) {
		return os.Symlink(source, to)
	} else if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}

const (
	syncEvery = 100 * time.Millisecond
	maxLogin  = 1 << 20
)

// login is the user's login file and a run's. A refresh token works once, so a
// refresh on either side must reach the other.
type login struct {
	own    string
	root   *os.Root // keeps the run's links from leading this process elsewhere
	lent   string
	agreed []byte
}

func shareLogin(own, dir, lent string) (done func() error, err error) {
	own, err = filepath.EvalSymlinks(own)
	if errors.Is(err, fs.ErrNotExist) {
		return func() error { return nil }, nil
	}
	l := &login{own: own, lent: lent}
	if l.agreed, err = os.ReadFile(own); err != nil {
		return nil, err
	}
	// A hard link shares at once what is written in place, but cannot cross file systems.
	if os.Link(own, filepath.Join(dir, lent)) != nil {
		if err := lend(own, filepath.Join(dir, lent)); err != nil {
			return nil, err
		}
	}
	if l.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	stop, last := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-time.After(syncEvery):
				_ = l.sync() // the last one reports
			case <-stop:
				last <- l.sync()
				return
			}
		}
	}()
	return func() error { close(stop); return errors.Join(<-last, l.root.Close()) }, nil
}

// sync carries over a login that either side has replaced. The user's wins a tie.
func (l *login) sync() error {
	own, lent := readLogin(os.OpenFile, l.own), readLogin(l.root.OpenFile, l.lent)
	switch {
	case own == nil: // logged out, or half written
	case bytes.Equal(own, lent):
		l.agreed = own
	case !bytes.Equal(own, l.agreed):
		if writeLogin(l.root.OpenFile, l.lent, own) == nil {
			l.agreed = own
		}
	case lent != nil:
		if err := writeLogin(os.OpenFile, l.own, lent); err != nil {
			return fmt.Errorf("the refreshed login could not be saved, so log in again: %w", err)
		}
		l.agreed = lent
	}
	return nil
}

type opener func(string, int, fs.FileMode) (*os.File, error)

// readLogin returns nil for anything but a file of JSON.
func readLogin(open opener, name string) []byte {
	f, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	// Reading at an offset fails on a pipe, where it would otherwise wait.
	if data, err := io.ReadAll(io.NewSectionReader(f, 0, maxLogin)); err == nil && json.Valid(data) {
		return data
	}
	return nil
}

// writeLogin writes in place, which other runs see through their hard links.
func writeLogin(open opener, name string, data []byte) error {
	f, err := open(name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, 0)
	return errors.Join(err, f.Truncate(int64(len(data))), f.Close())
}
