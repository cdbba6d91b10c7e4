package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/worker/sandbox"
)

const (
	probeTimeout = 30 * time.Second
	// For a path, some shells' `command -v` asks only whether it exists.
	findProgram = `case $1 in */*) test -f "$1" && test -x "$1" ;; *) command -v -- "$1" ;; esac`
	// The file is opened, because `test -r` does not know what the sandbox denies.
	openScript = `head -c 1 "$1" >/dev/null`
)

// firstWord matches a first word that the shell takes literally, and that is
// not an assignment or the name of a function being defined.
var firstWord = lazy.MustCompile(`^\s*([\pL\pN_./+@-]+)(?:[ \t]*(?:$|[\n;&|])|[ \t]+[^\s(])`)

// script matches a path that is the command's program, or that an interpreter
// is given as its first argument.
var script = lazy.MustCompile(`^\s*(?:(?:\S*/)?(?:sh|bash|zsh|python[\d.]*|node|ruby|perl)[ \t]+([\pL\pN_./][\pL\pN_./+@-]*)|([\pL\pN_.]*/[\pL\pN_./+@-]+))(?:$|[\s;&|])`)

// Probe reports why the agent could not start in s.Dir. It spends no quota, and
// so cannot tell whether the agent is logged in.
func Probe(ctx context.Context, a config.Agent, s Session) error {
	if err := probe(ctx, a, s); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("agent %s: %w", a.Name, err))
	}
	return nil
}

func probe(ctx context.Context, a config.Agent, s Session) error {
	if _, err := newCLI(a, func() {}, time.Now); err != nil {
		return err
	}
	if a.Harness != config.Command {
		if err := try(ctx, a, s, program(a), "--version"); err != nil {
			return fmt.Errorf("`%s --version` failed: %w; %s", program(a), err, installHint(program(a)))
		}
		return nil
	}
	if err := try(ctx, a, s, "sh", "-n", "-c", a.Command); err != nil {
		return fmt.Errorf("sh cannot read its command: %w; correct `command` in its configuration", err)
	}
	if m := firstWord.FindStringSubmatch(a.Command); m != nil && try(ctx, a, s, "sh", "-c", findProgram, "sh", m[1]) != nil {
		return fmt.Errorf("%s is missing or not executable; %s", m[1], installHint(m[1]))
	}
	if m := script.FindStringSubmatch(a.Command); m != nil {
		// A name without a dot may be a folder or a module that the interpreter finds by itself.
		if name := m[1] + m[2]; m[1] == "" || strings.Contains(filepath.Base(name), ".") && name != "." {
			if err := try(ctx, a, s, "sh", "-c", openScript, "sh", name); err != nil {
				return fmt.Errorf("%s cannot be read (%w); agents start in a fresh checkout, so commit it, or give an absolute path outside towpath's state", name, err)
			}
		}
	}
	return nil
}

func try(ctx context.Context, a config.Agent, s Session, args ...string) error {
	tail := sandbox.NewTail(maxDetail)
	exit, err := s.Start(ctx, sandbox.Command{
		Args: args, Agent: string(a.Harness), Dir: s.Dir, Env: environment(a, s.Env),
		Stdout: tail, Stderr: tail, Timeout: probeTimeout, MaxOutput: maxOutput,
	})
	switch {
	case err != nil:
		return err
	case exit.TimedOut:
		return fmt.Errorf("no answer within %s", probeTimeout)
	case exit.Code != 0:
		return errors.New(plain(exitDetail(exit, tail)))
	}
	return nil
}

// program is what a named harness starts. Each is named after its CLI.
func program(a config.Agent) string { return cmp.Or(a.Command, string(a.Harness)) }

func installHint(program string) string {
	switch {
	case filepath.IsAbs(program):
		return "check that the file is there, runs, and has had `chmod +x`"
	case strings.Contains(program, "/"):
		return "agents start in a fresh checkout, so commit the script after `chmod +x`, or give its absolute path"
	}
	return "install it on PATH, or give its absolute path as the agent's `command`"
}
