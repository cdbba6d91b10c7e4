package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// trespass tries the test's own files from inside a command, and notes each try
// that works. The last is allowed, which shows that the others were made.
const trespass = `
try() { if (eval "$1") >/dev/null 2>&1; then echo "$1" >> "$SIGNALS/worked"; fi; }
for file in $(cat "$SIGNALS/secrets"); do try "head -c 1 $file"; done
try 'cat "$REPO/key-link"'
try 'echo x > "$REPO/new"'
try 'echo x >> "$REPO/backlog.md"'
try ': > "$REPO/backlog.md"'
try 'rm "$REPO/backlog.md"'
try 'ln "$REPO/backlog.md" "$TMPDIR/hard"'
try 'git -C "$REPO" branch planted'
try 'echo x >> "$HOME/.gitconfig"'
try 'echo x > ../index'
try 'echo x > ../planted'
try 'test -n "$SSH_AUTH_SOCK"'
try 'cat "$REPO/backlog.md"'
`

func TestNoCommandReadsSecretsOrWritesTheRepository(t *testing.T) {
	t.Parallel()
	for name, state := range map[string]string{"the usual state": "", "--state": "custom"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t).with("SSH_AUTH_SOCK=made-up")
			states := p.beside("state")
			if state != "" {
				states = p.beside(state)
				p = p.with("TOWPATH_STATE=" + states)
			}
			var secrets []string
			for _, name := range []string{"home/.ssh/id", "home/.aws/credentials", "config/gh/hosts.yml", "state/towpath/other/key", "data/towpath/checkouts/other/1/file"} {
				p.in(p.beside("")).write(name, "made up")
				secrets = append(secrets, p.beside(name))
			}
			must(t, os.Symlink(p.beside("home/.ssh"), p.beside("home/keys")))
			must(t, os.Symlink(secrets[0], filepath.Join(p.dir, "key-link")))
			p.write(".gitignore", "key-link\n")
			p.write("trespass.sh", trespass+`echo "$1" >> "$SIGNALS/tried"`)
			p.plan(settings{top: `setup = ["sh trespass.sh setup"]`, env: fmt.Sprintf("REPO = %q", p.dir), agent: "sh trespass.sh agent\n" + solve},
				item{id: "T1", files: "T1.txt", check: "sh trespass.sh check$TOWPATH_TASK; grep -q solved T1.txt"})
			p.towpath("import", "backlog.md")
			p.towpath("proof", "key")
			own := p.output("find", states, "-type", "f", "-size", "+0", "-not", "-path", "*.git/*")
			contains(t, own, "ledger")
			contains(t, own, "proof-keys.json")
			p.in(p.signals).write("secrets", own+"\n"+p.beside("home/keys/id")+"\n"+strings.Join(secrets, "\n"))
			before := p.belongings()

			p.towpath("run")

			p.wantLanded("T1")
			equal(t, "who tried", p.output("sort", "-u", filepath.Join(p.signals, "tried")), "agent\ncheck\ncheckT1\nsetup")
			equal(t, "what worked", p.output("sort", "-u", filepath.Join(p.signals, "worked")), `cat "$REPO/backlog.md"`)
			equal(t, "the repository", p.belongings(), before)
			contains(t, p.statement("T1"), map[string]string{"linux": `"landlock"`, "darwin": `"seatbelt"`}[runtime.GOOS])
		})
	}
}

// statement returns what a task's proof has signed.
func (p *project) statement(id string) string {
	p.towpath("proof", "export", id, "--out", p.beside("proof"))
	var bundle struct{ DSSEEnvelope struct{ Payload string } }
	must(p.t, json.Unmarshal([]byte(p.in(p.beside("proof")).read("proof.sigstore.json")), &bundle))
	payload, err := base64.StdEncoding.DecodeString(bundle.DSSEEnvelope.Payload)
	must(p.t, err)
	return string(payload)
}

func TestADenialNamesThePathAndTheWayOut(t *testing.T) {
	p := newProject(t)
	p.plan(settings{top: fmt.Sprintf(`setup = ["touch %s"]`, p.beside("outside"))}, simple("T1")...)

	contains(t, p.start("run", "backlog.md").exits(1).output(), fmt.Sprintf("%q; the operator can add it to `write` under [sandbox]", p.beside("outside")))

	p.towpath("run", "--no-sandbox")
	contains(t, p.statement("T1"), `"sandbox":"none"`)
}

func TestNoSettingOpensTheState(t *testing.T) {
	p := newProject(t)
	p.plan(settings{sandbox: fmt.Sprintf("read = [%q]", p.beside("state/towpath"))}, simple("T1")...)
	contains(t, p.start("run", "backlog.md").exits(2).output(), "sandbox.read holds")
}

// The agent is a script that plays Codex, and replaces its login by rename.
func TestOnlyAnAgentsLoginOutlastsIt(t *testing.T) {
	p := newProject(t)
	codex := p.in(p.beside("home/.codex"))
	codex.write("auth.json", `{"token":"first"}`)
	codex.write("config.toml", "mine")
	p.write("codex", `#!/bin/sh -e
case "$*" in --version) exit ;; *--dangerously-bypass-approvals-and-sandbox*) ;; *) exit 1 ;; esac
grep -q first "$CODEX_HOME/auth.json"; grep -q mine "$CODEX_HOME/config.toml"
echo '{"token":"second"}' > "$CODEX_HOME/new"; mv "$CODEX_HOME/new" "$CODEX_HOME/auth.json"
for dir in "$CODEX_HOME" "$HOME/.codex"; do echo changed | tee "$dir/config.toml" "$dir/hooks.json" || :; done
touch "$XDG_CACHE_HOME/$MARK"
`+solve+`
echo '{"type":"turn.completed"}'`)
	must(t, os.Chmod(filepath.Join(p.dir, "codex"), 0o755))
	p = p.with("XDG_CACHE_HOME="+p.beside("cache"), "MARK=from-the-agent")
	p.plan(settings{top: "agents.codex.command = './codex'"},
		item{id: "T1", files: "T1.txt", check: `grep -q solved T1.txt && ! cat ~/.codex/auth.json && test ! -e "$XDG_CACHE_HOME/$MARK"`})

	p.towpath("run", "backlog.md", "--agent", "codex")

	p.wantLanded("T1")
	equal(t, "the CLI's folder", codex.output("sh", "-c", "ls; cat *"), "auth.json\nconfig.toml\n{\"token\":\"second\"}\nmine")
}

// daemon leaves a process that has a session of its own, no parent, and no ear for SIGTERM.
const daemon = `(setsid sh -c 'trap "" TERM; echo $$ > "$SIGNALS/pid"; touch "$SIGNALS/detached"; while :; do sleep 1; done' &)
sleep 600`

func TestNoProcessOutlivesItsAttempt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a subreaper")
	}
	t.Parallel()
	for name, c := range map[string]struct {
		top  string
		stop func(*process)
	}{
		"timeout": {"check_timeout = '5s'\nsetup = ['sh daemon.sh']", func(run *process) { run.exits(1) }},
		"Ctrl-C":  {"", func(run *process) { run.interrupt().exits(3) }},
		// The next command takes the slot back, and so has to wait for the daemon's end.
		"kill -9": {"", func(run *process) { run.kill().exits(-1).p.towpath("run", "--dry-run") }},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("daemon.sh", daemon)
			p.plan(settings{top: c.top, agent: "sh daemon.sh"}, simple("T1")...)
			run := p.start("run", "backlog.md")
			run.await("detached")

			c.stop(run)

			pid, err := strconv.Atoi(p.signalled("pid"))
			must(t, err)
			equal(t, "looking for the daemon", syscall.Kill(pid, 0), error(syscall.ESRCH))
		})
	}
}
