package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/task"
)

// load reads the two files under only the given NAME=value variables.
func load(t *testing.T, user, repo string, env ...string) (config.Config, error) {
	t.Helper()
	home, root := t.TempDir(), t.TempDir()
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "TOWPATH_") {
			t.Setenv(name, "")
		}
	}
	for _, v := range append([]string{"HOME=" + home, "XDG_CONFIG_HOME="}, env...) {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
	write(t, filepath.Join(home, ".config/towpath/config.toml"), user)
	write(t, filepath.Join(root, config.FileName), repo)
	return config.Load(root)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if text == "" {
		return
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestDefaults(t *testing.T) {
	got, err := load(t, "", "")
	if err != nil || !reflect.DeepEqual(got, config.Default()) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestLayersMergeKeyByKey(t *testing.T) {
	got, err := load(t, `
lease = "5m"
liveness = "250ms"
checks = ["mine"]
setup = ["mine"]
env = {A = "user", B = "user"}
governor.review_cap = 3
[agents.local]
command = "./agent"
max_blast = 2
env.X = "1"
`, "\ufeff"+`
base = "release/2"
lease = "10m"
checks = ["make test"]
setup = []
teardown = ["make down"]
copy = ["./.env*"]
protected = ["db/"]
verifiers = 4
env.B = "${TOWPATH_SLOT}"
governor.accept_floor = 1
[agents.local]
max_review_risk = 3
slots = 2
overflow = true
env.Y = "2"
[agents.claude]
command = "/opt/claude"
model = "large"
args = ["-v"]
pool = "plan"
metered = true
`, "TOWPATH_LEASE=15m", "TOWPATH_VERIFIERS=1", "TOWPATH_JUDGE=none", "TOWPATH_CHECK_TIMEOUT=3s")
	want := config.Config{
		Base: "release/2", Checks: []string{"make test"}, Teardown: []string{"make down"},
		Copy: []string{".env*"}, Protected: []string{"db"},
		Lease: 15 * time.Minute, Liveness: 250 * time.Millisecond, CheckTimeout: 3 * time.Second,
		Verifiers: 1, Judge: config.NoJudge,
		Env:      map[string]string{"A": "user", "B": "${TOWPATH_SLOT}"},
		Governor: config.Governor{AcceptFloor: 1, MinVerdicts: 5, ReviewCap: 3},
		Agents: map[string]config.Agent{
			"local": {Name: "local", Harness: config.Command, Command: "./agent", Pool: "local", Slots: 2, Overflow: true,
				Ceiling: task.Ceiling{Blast: 2, Review: 3}, Env: map[string]string{"X": "1", "Y": "2"}},
			"claude": {Name: "claude", Harness: config.Claude, Command: "/opt/claude", Pool: "plan", Slots: 1,
				Model: "large", Args: []string{"-v"}, Metered: true},
		},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestXDGConfigHomeReplacesHome(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "towpath/config.toml"), `base = "xdg"`)
	if got, err := load(t, `bad = 1`, "", "XDG_CONFIG_HOME="+dir); err != nil || got.Base != "xdg" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestAgent(t *testing.T) {
	c, err := load(t, "", "agents.local.command = 'x'\n[agents.claude]")
	if err != nil {
		t.Fatal(err)
	}
	want := config.Agent{Name: "codex", Harness: config.Codex, Pool: "codex", Slots: 1}
	if got, err := c.Agent("codex"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := c.Agent("locl"); err == nil || !strings.Contains(err.Error(), "one of claude, codex, gemini, local,") {
		t.Errorf("got %v", err)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"\nchekcs = []":                       ":2: unknown key chekcs; use one of base",
		"[governor]\n\nchecks = []":           ":3: unknown key governor.checks",
		"[agents.'a.b']\nslot = 1":            `:2: unknown key agents."a.b".slot`,
		"\nagents = {a = {slots = 0}}":        ":2: agents.a.slots must be a whole number from 1",
		"\n\nlease = 60m":                     ":3: ",
		"lease = '1m'\nlease = '2m'":          ":2: ",
		"lease = 60":                          ":1: lease must be a positive duration",
		"liveness = '0s'":                     ":1: liveness must be a positive duration",
		"checks = 'make'":                     ":1: checks must be a list",
		"checks = [1]":                        ":1: checks must be a list",
		"checks = [' ']":                      ":1: checks holds an empty command",
		"base = '--force'":                    ":1: base must be the name of a branch",
		"copy = ['a/../../x']":                ":1: copy holds",
		"copy = ['/etc/x']":                   ":1: copy holds",
		"copy = ['~/.env']":                   ":1: copy holds",
		"copy = ['a/../.GIT/config']":         ":1: copy holds",
		"copy = ['.']":                        ":1: copy holds",
		"protected = ['[a']":                  "not a valid glob",
		"[env]\n1A = 'x'":                     `:2: "1A" cannot name a variable`,
		"[env]\nPORT = 80":                    ":2: env.PORT must be text in quotes",
		"governor.accept_floor = nan":         "from 0 to 1",
		"governor.min_verdicts = 21":          "from 1 to 20",
		"[[agents]]":                          ":1: agents must be a table",
		"[agents.'a b']":                      `:1: "a b" cannot name an agent`,
		"\n[agents.local]":                    ":2: agents.local has nothing to run",
		"[agents.x]\nharness = 'other'":       ":2: agents.x.harness must be one of claude, codex, opencode, gemini, command",
		"[agents.codex]\npool = '*'":          ":2: agents.codex.pool must be a name",
		"[agents.codex]\nmax_blast = 2":       ":1: agents.codex has half a ceiling",
		"[agents.codex]\nmax_review_risk = 6": "from 1 to 5",
		"[agents.codex]\nmetered = 'yes'":     "true or false",
	} {
		_, err := load(t, "", text)
		if e, ok := errors.AsType[*config.Error](err); !ok || filepath.Base(e.File) != config.FileName || !strings.Contains(e.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := load(t, "", "", "TOWPATH_LEASE=soon"); err == nil || !strings.HasPrefix(err.Error(), "TOWPATH_LEASE must be") {
		t.Errorf("got %v", err)
	}
}
