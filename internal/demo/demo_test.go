package demo

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/towpath/towpath/coordinator/backlog"
	"github.com/towpath/towpath/internal/task"
)

// project is a demo on disk.
type project struct {
	*testing.T
	dir string
}

func create(t *testing.T) project {
	t.Helper()
	p := project{t, filepath.Join(t.TempDir(), "a new", "demo")}
	if err := Create(t.Context(), p.dir); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p project) git(args ...string) string {
	p.Helper()
	out, err := git(p.Context(), p.dir, args...)
	if err != nil {
		p.Fatal(err)
	}
	return strings.TrimSpace(out)
}

func (p project) sh(command string, env ...string) (string, error) {
	cmd := exec.CommandContext(p.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdin = p.dir, append(os.Environ(), env...), strings.NewReader("a packet\n")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (p project) check(command string, pass bool) {
	p.Helper()
	counts := `(?m)^\d+ passed, [1-9]\d* failed$`
	if pass {
		counts = `(?m)^[1-9]\d* passed, 0 failed$`
	}
	if out, err := p.sh(command); (err == nil) != pass || !regexp.MustCompile(counts).MatchString(out) {
		p.Errorf("%s: %v, want pass = %t:\n%s", command, err, pass, out)
	}
}

// attempt runs the scripted agent, without its pause. It claims success whatever it did.
func (p project) attempt(id task.ID, number string) {
	p.Helper()
	out, err := p.sh("sleep() { :; }; . agents/scripted.sh", "TOWPATH_TASK="+string(id), "TOWPATH_ATTEMPT="+number)
	if err != nil || !strings.HasSuffix(out, "Done, all tests pass\n") {
		p.Fatalf("%s, attempt %s: %v\n%s", id, number, err, out)
	}
}

// throttle runs the attempt that stops halfway.
func (p project) throttle() {
	p.Helper()
	out, err := p.sh("sh agents/scripted.sh; echo $?", "TOWPATH_TASK=T013", "TOWPATH_ATTEMPT=1")
	if err != nil || !strings.HasSuffix(out, "{\"retry_after_s\": 8}\n75\n") {
		p.Fatalf("%v\n%s", err, out)
	}
}

func readBacklog(t *testing.T) []task.Entry {
	t.Helper()
	text, err := files.ReadFile("project/backlog.md")
	if err != nil {
		t.Fatal(err)
	}
	b, err := backlog.Read("backlog.md", text)
	if err != nil || len(b.Entries) != 13 || len(b.Warnings) > 0 {
		t.Fatalf("read %d tasks, want 13; error %v, warnings %q", len(b.Entries), err, b.Warnings)
	}
	return b.Entries
}

// solveDependencies applies what must land before id, and nothing else.
func (p project) solveDependencies(tasks []task.Entry, id task.ID) {
	for _, dependency := range tasks[slices.IndexFunc(tasks, func(e task.Entry) bool { return e.ID == id })].DependsOn {
		p.solveDependencies(tasks, dependency)
		p.attempt(dependency, "2")
	}
}

func TestEachTaskTurnsItsCheckGreen(t *testing.T) {
	t.Parallel()
	tasks := readBacklog(t)
	for _, e := range tasks {
		t.Run(string(e.ID), func(t *testing.T) {
			t.Parallel()
			p := create(t)
			p.check(e.Checks[0], false)
			p.solveDependencies(tasks, e.ID)
			p.check(e.Checks[0], false)
			p.git("add", ".")

			if e.ID == "T013" {
				p.throttle()
			} else {
				p.attempt(e.ID, "1")
			}
			if e.ID == "T001" || e.ID == "T013" {
				p.check(e.Checks[0], false)
				p.attempt(e.ID, "2")
			}
			p.check(e.Checks[0], true)
			p.check("sh tests/syntax.sh", true)
			if changed := p.git("ls-files", "--modified", "--others"); changed != e.Files[0] {
				t.Errorf("the agent changed %q, want only %q", changed, e.Files[0])
			}
		})
	}
}

func TestSolutionsGiveOneTreeInAnyOrder(t *testing.T) {
	t.Parallel()
	tasks := readBacklog(t)
	backward := slices.Clone(tasks)
	slices.Reverse(backward)
	var trees []string
	for _, order := range [][]task.Entry{tasks, slices.Concat(backward, backward)} {
		p := create(t)
		p.throttle()
		for _, e := range order {
			p.attempt(e.ID, "2")
		}
		for _, e := range tasks {
			p.check(e.Checks[0], true)
		}
		p.git("add", ".")
		trees = append(trees, p.git("write-tree"))
	}
	if trees[0] != trees[1] {
		t.Errorf("the trees differ: %v", trees)
	}
}

func TestAgentFailsWithoutASolution(t *testing.T) {
	p := create(t)
	p.attempt("T005", "1")
	if out, err := p.sh("sh agents/scripted.sh", "TOWPATH_TASK=T099", "TOWPATH_ATTEMPT=1"); err == nil || !strings.Contains(out, "no solution") {
		t.Errorf("got %v: %s", err, out)
	}
}

func TestThrottledTaskNeedsTheSavedWork(t *testing.T) {
	p := create(t)
	if out, err := p.sh("sh agents/scripted.sh", "TOWPATH_TASK=T013", "TOWPATH_ATTEMPT=2"); err == nil {
		t.Errorf("it finished from nothing:\n%s", out)
	}
}

func TestProjectCheckCanFail(t *testing.T) {
	p := create(t)
	p.check("sh tests/syntax.sh", true)
	p.check("echo fi >>canal; sh tests/syntax.sh", false)
}

func TestUserSettingsDoNotApply(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		".gitconfig": "[user]\nname = other\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n" +
			"[init]\ndefaultBranch = trunk\n[core]\nautocrlf = true\nhooksPath = ~/git\n",
		"git/pre-commit": "#!/bin/sh\nexit 1\n",
		"git/ignore":     "*.sh\n",
	} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_AUTHOR_NAME", "other")
	t.Setenv("GIT_DIR", filepath.Join(home, "other.git"))

	p := create(t)
	if got, want := p.git("log", "--format=%D: %an <%ae>"), "HEAD -> main: towpath demo <demo@towpath.invalid>"; got != want {
		t.Errorf("the log is %q, want %q", got, want)
	}
	if left := p.git("status", "--porcelain", "--ignored"); left != "" {
		t.Errorf("not committed:\n%s", left)
	}
	if out, err := p.sh("unset GIT_DIR; git commit --allow-empty -m later"); err != nil {
		t.Errorf("a later commit, under the user's settings: %v\n%s", err, out)
	}
}

func TestRefusesAFolderInUse(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".notes"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	err := Create(t.Context(), dir)
	if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "not empty") || len(entries) != 1 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}

func TestFailureLeavesTheFolderEmpty(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := Create(ctx, dir)
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 0 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}
