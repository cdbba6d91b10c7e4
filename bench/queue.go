package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// mergeQueue lands independent tasks, whose checks only sleep, with one verifier
// and with eight. It runs the real binary, with the sandbox and the whole gate.
func mergeQueue(ctx context.Context, out io.Writer, tiny bool) error {
	tasks, sleep := 40, "1"
	if tiny {
		tasks, sleep = 2, "0"
	}
	dir, err := os.MkdirTemp("", "towpath-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if _, err := shell(ctx, ".", nil, `go build -o "$1/towpath" github.com/towpath/towpath/cmd/towpath`, dir); err != nil {
		return err
	}
	var backlog strings.Builder
	for i := range tasks {
		fmt.Fprintf(&backlog, "### T%d: Write a file\n\n**Likely files:** T%[1]d.txt\n\n**Verification:**\n- `sleep %s; test -f T%[1]d.txt`\n\n", i, sleep)
	}
	env := []string{"XDG_STATE_HOME=" + dir + "/state", "XDG_DATA_HOME=" + dir + "/data", "XDG_CONFIG_HOME=" + dir + "/config", "TOWPATH_STATE="}

	var baseline time.Duration
	for _, verifiers := range []int{1, 8} {
		repo := filepath.Join(dir, fmt.Sprint("repo", verifiers))
		settings := fmt.Sprintf("verifiers = %d\n[agents.scripted]\nslots = 8\ncommand = 'echo done > $TOWPATH_TASK.txt'\n", verifiers)
		_, err := shell(ctx, dir, env, `git init -q "$1" && cd "$1" && printf %s "$2" > backlog.md && printf %s "$3" > towpath.toml && git add . &&
			git -c user.name=bench -c user.email=bench@towpath.invalid -c commit.gpgsign=false commit -qm start`, repo, backlog.String(), settings)
		if err != nil {
			return err
		}
		start := time.Now()
		if _, err := shell(ctx, repo, env, "../towpath run backlog.md"); err != nil {
			return err
		}
		took := time.Since(start)
		if landed, err := shell(ctx, repo, env, "git rev-list --count HEAD..towpath/landed"); err != nil || landed != fmt.Sprint(tasks) {
			return fmt.Errorf("%s of %d tasks landed: %w", landed, tasks, err)
		}
		if verifiers == 1 {
			baseline = took
		}
		fmt.Fprintf(out, "verifiers = %d  %d tasks landed in %5.1f s  %.1f×\n", verifiers, tasks, took.Seconds(), baseline.Seconds()/took.Seconds())
	}
	return nil
}

func shell(ctx context.Context, dir string, env []string, script string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
