package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/towpath/towpath/internal/config"
)

// Each script plays a run of Claude, in the folder that it was lent.
func TestWhatBecomesOfALentLogin(t *testing.T) {
	for script, want := range map[string]string{
		`printf 2 > $F`:               "2",
		`printf 2 > new; mv new $F`:   "2",
		`printf '{' > new; mv new $F`: "1",
		`rm $F`:                       "1",
		`mkfifo new; mv new $F`:       "1",
		`ln -sf "$OWN/../other" $F`:   "1",
		`printf 3 > new; mv new "$OWN/$F"; until grep -q 3 $F; do sleep 0.01; done`: "3",
	} {
		home, dir := t.TempDir(), t.TempDir()
		own := filepath.Join(home, ".claude")
		sh := func(dir, script string) {
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "F=.credentials.json", "OWN="+own)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", script, err, out)
			}
		}
		sh(home, `mkdir .claude; printf 1 > .claude/$F; printf 9 > other`)
		vars, done, err := LendHome(config.Claude, []string{"HOME=" + home}, dir)
		if err != nil {
			t.Fatal(err)
		}
		sh(lookup(vars, "CLAUDE_CONFIG_DIR"), script)
		if err := done(); err != nil {
			t.Error(err)
		}
		if got, _ := os.ReadFile(filepath.Join(own, ".credentials.json")); string(got) != want {
			t.Errorf("%s: the user's login is %q, want %q", script, got, want)
		}
	}
}

func TestOnlyTheLoginLeavesALentHome(t *testing.T) {
	for h, c := range map[config.Harness]struct{ login, settings, run string }{
		config.Gemini: {".gemini/oauth_creds.json", ".gemini/settings.json",
			`cd "$GEMINI_CLI_HOME/.gemini"; grep -q 1 settings.json; printf 2 | tee settings.json > new; mv new oauth_creds.json`},
		config.Opencode: {".local/share/opencode/auth.json", ".config/opencode/opencode.json",
			`cd "$XDG_CONFIG_HOME/opencode"; test -d ../git; grep -q 1 opencode.json; printf 2 | tee opencode.json > "$XDG_DATA_HOME/opencode/auth.json"`},
	} {
		home := t.TempDir()
		sh := func(script string, env ...string) string {
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", script, "sh", c.login, c.settings)
			cmd.Dir, cmd.Env = home, append(os.Environ(), env...)
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v: %s", script, err, out)
			}
			return string(out)
		}
		sh(`mkdir -p .config/git; for f; do mkdir -p "${f%/*}"; printf 1 > "$f"; done`)
		vars, done, err := LendHome(h, []string{"HOME=" + home}, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		sh(c.run, vars...)
		if err := done(); err != nil {
			t.Error(err)
		}
		if got := sh(`cat "$@"`); got != "21" {
			t.Errorf("%s: the user's login and settings are %q, want 21", h, got)
		}
	}
}
