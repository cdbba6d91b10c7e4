package harness

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/towpath/towpath/internal/config"
)

// cliHome is a folder in which a CLI keeps its login, its settings or its sessions.
type cliHome struct {
	// The folder is inside what variable names, which by default is folder in the user's home.
	variable, folder, inside string
	// login is a file in the folder. A CLI has at most one.
	login string
	// settings are globs of what a run needs from the folder.
	settings []string
	// beside is a file that lies next to the folder, unless the variable is set.
	beside string
}

func homes() map[config.Harness][]cliHome {
	return map[config.Harness][]cliHome{
		config.Claude: {{
			variable: "CLAUDE_CONFIG_DIR", folder: ".claude", login: ".credentials.json", beside: ".claude.json",
			settings: []string{".claude.json", "settings.json", "*.md", "agents", "commands", "hooks", "output-styles", "plugins", "rules", "skills"},
		}},
		config.Codex: {{
			variable: "CODEX_HOME", folder: ".codex", login: "auth.json",
			settings: []string{"*.toml", "*.md", ".env", "hooks.json", "agents", "prompts", "rules", "skills"},
		}},
		config.Gemini: {{
			variable: "GEMINI_CLI_HOME", inside: ".gemini", login: "oauth_creds.json",
			settings: []string{"settings.json", "google_accounts.json", "gemini-credentials.json", "installation_id", "*.md", ".env", "agents", "commands", "extensions", "policies", "skills"},
		}},
		config.Opencode: {
			{variable: "XDG_CONFIG_HOME", folder: ".config", inside: "opencode", settings: []string{"*"}},
			{variable: "XDG_STATE_HOME", folder: ".local/state", inside: "opencode", settings: []string{"model.json"}},
			{variable: "XDG_DATA_HOME", folder: ".local/share", inside: "opencode", login: "auth.json"},
		},
	}
}

// in returns the folder that a CLI with this environment uses.
func (h cliHome) in(env []string) string {
	return filepath.Join(cmp.Or(lookup(env, h.variable), filepath.Join(lookup(env, "HOME"), h.folder)), h.inside)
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
	paths := []string{filepath.Join(home, ".claude.json"), filepath.Join(home, ".claude.json.backup")}
	for _, folders := range homes() {
		for _, h := range folders {
			if h.login == "" {
				continue
			}
			paths = append(paths, filepath.Join(home, h.folder, h.inside))
			if moved := lookup(env, h.variable); filepath.IsAbs(moved) {
				paths = append(paths, filepath.Join(moved, h.inside))
			}
		}
	}
	return paths
}

// LendHome fills dir with a home for one confined run of a CLI, and returns the
// variables that send the CLI there. Of all that the run writes in it, only the
// login goes back to the user's own. Call done when the run has ended.
func LendHome(name config.Harness, env []string, dir string) (vars []string, done func() error, err error) {
	folders := homes()[name]
	for _, h := range folders {
		if err := h.furnish(env, filepath.Join(dir, h.folder, h.inside)); err != nil {
			return nil, nil, err
		}
		vars = append(vars, h.variable+"="+filepath.Join(dir, h.folder))
	}
	for _, h := range folders {
		if h.login != "" {
			done, err = shareLogin(filepath.Join(h.in(env), h.login), dir, filepath.Join(h.folder, h.inside, h.login))
			return vars, done, err
		}
	}
	return vars, func() error { return nil }, nil
}

// furnish makes the folder lent, with the user's settings in it.
func (h cliHome) furnish(env []string, lent string) error {
	own := h.in(env)
	var sources []string
	if h.beside != "" && lookup(env, h.variable) == "" {
		sources = append(sources, filepath.Join(lookup(env, "HOME"), h.beside))
	}
	for _, glob := range h.settings {
		names, _ := fs.Glob(os.DirFS(own), glob) // the globs are valid
		for _, name := range names {
			sources = append(sources, filepath.Join(own, name))
		}
	}
	if err := os.MkdirAll(lent, 0o700); err != nil {
		return err
	}
	for _, source := range sources {
		if err := lend(source, filepath.Join(lent, filepath.Base(source))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if !strings.HasPrefix(h.variable, "XDG_") {
		return nil
	}
	// The agent's tools look in the same place. A link lets them read no more than before.
	others, _ := os.ReadDir(filepath.Dir(own)) // with no folder, there are none
	for _, other := range others {
		if other.Name() == h.inside {
			continue
		}
		if err := os.Symlink(filepath.Join(filepath.Dir(own), other.Name()), filepath.Join(filepath.Dir(lent), other.Name())); err != nil {
			return err
		}
	}
	return nil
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
