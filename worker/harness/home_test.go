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
