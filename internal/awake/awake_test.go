package awake

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain lets this executable also play a holder whose process group gets SIGKILL.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "holder" {
		if _, err := hold(context.Background(), "linux", time.Minute); err != nil {
			panic(err)
		}
		_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
		select {}
	}
	os.Exit(m.Run())
}

const runCommand = `for last; do :; done; "$last"; echo yes > "$NOTES/ended"`

// inhibitor puts a script on PATH in place of both real programs, and returns a reader of its notes.
func inhibitor(t *testing.T, script string) (note func(name string) string) {
	t.Helper()
	dir := t.TempDir()
	script = "#!/bin/sh\n" + `echo $$ > "$NOTES/pid"; echo "${0##*/} $*" > "$NOTES/args"; ` + script
	for _, name := range []string{"systemd-inhibit", "caffeinate"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("NOTES", dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		return strings.TrimSpace(string(text))
	}
}

func TestHoldAndRelease(t *testing.T) {
	const old = `case $1 in --no-ask*) echo "unrecognized option '$1'" >&2; exit 1;; esac; `
	for _, c := range []struct{ system, script, want string }{
		{"darwin", runCommand, "caffeinate -i cat"},
		{"linux", runCommand, "systemd-inhibit --no-ask-password --what=idle"},
		{"linux", old + runCommand, "systemd-inhibit --what=idle"},
	} {
		note := inhibitor(t, c.script)
		release, err := hold(t.Context(), c.system, time.Minute)
		pid, _ := strconv.Atoi(note("pid"))
		if err != nil || pid == 0 || !strings.HasPrefix(note("args"), c.want) {
			t.Fatalf("ran %q, want %q: %v", note("args"), c.want, err)
		}
		if err := syscall.Kill(pid, 0); err != nil {
			t.Errorf("%s is not running: %v", c.want, err)
		}
		release()
		release()
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("%s outlived release", c.want)
		}
	}
}

func TestErrorSaysWhy(t *testing.T) {
	expect := func(want string, patience time.Duration) {
		t.Helper()
		release, err := hold(t.Context(), "linux", patience)
		release()
		if err == nil || !strings.Contains(err.Error(), "may sleep") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	// Asking again without the flag, which could prompt, would succeed here.
	inhibitor(t, `case $1 in --no-ask*) echo Access denied >&2; exit 1;; esac; `+runCommand)
	expect("Access denied", time.Minute)
	inhibitor(t, "sleep 600")
	expect("did not answer", 100*time.Millisecond)
	t.Setenv("PATH", t.TempDir())
	expect("not found", time.Minute)
}

func TestInhibitorEndsWithAKilledHolder(t *testing.T) {
	note := inhibitor(t, runCommand)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	holder := exec.CommandContext(t.Context(), self, "holder")
	holder.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if out, _ := holder.CombinedOutput(); len(out) > 0 {
		t.Fatalf("the holder failed: %s", out)
	}
	// It leaves this note only if it was outside the holder's group and saw its pipe close.
	for deadline := time.Now().Add(30 * time.Second); note("ended") == ""; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the inhibitor did not end by itself")
		}
	}
}
