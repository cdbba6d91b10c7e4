// Package awake keeps the machine from idle sleep while towpath works.
//
// [Hold] starts caffeinate or systemd-inhibit around cat, which reads a pipe
// that only this process holds. So the inhibitor ends when this process does,
// however that comes about.
package awake

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const noPassword = "--no-ask-password"

// Hold keeps the machine awake until release is called or ctx ends. An error
// says why the machine may sleep. Release is never nil and may be called twice.
func Hold(ctx context.Context) (release func(), err error) {
	return hold(ctx, runtime.GOOS, time.Second)
}

func hold(ctx context.Context, system string, patience time.Duration) (release func(), err error) {
	if system == "darwin" {
		release, err = inhibit(ctx, patience, "caffeinate", "-i", "cat")
	} else {
		args := []string{noPassword, "--what=idle", "--who=towpath", "--why=Agents are working", "cat"}
		release, err = inhibit(ctx, patience, "systemd-inhibit", args...)
		// The versions that reject this flag are those that never ask.
		if err != nil && strings.Contains(err.Error(), noPassword) {
			release, err = inhibit(ctx, patience, "systemd-inhibit", args[1:]...)
		}
	}
	if err != nil {
		return func() {}, fmt.Errorf("the machine may sleep while agents work: %w; turn off automatic sleep in its power settings", err)
	}
	return release, nil
}

// inhibit returns once cat has echoed a byte, since an inhibitor starts its
// command only when it has been granted the lock.
func inhibit(ctx context.Context, patience time.Duration, program string, args ...string) (release func(), err error) {
	held, cancel := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			cancel()
		}
	}()
	cmd := exec.CommandContext(held, program, args...)
	// With no terminal it neither gets Ctrl-C nor has anywhere to prompt.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = patience
	var complaint strings.Builder
	cmd.Stderr = &complaint
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	deadline := time.AfterFunc(patience, cancel)
	defer deadline.Stop()
	// An inhibitor that has already exited fails the read too.
	_, _ = in.Write([]byte{'\n'})
	if _, err := out.Read(make([]byte, 1)); err == nil && deadline.Stop() {
		return sync.OnceFunc(func() {
			cancel()
			_ = cmd.Wait()
		}), nil
	}
	_ = cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case held.Err() != nil:
		return nil, fmt.Errorf("%s did not answer within %s", program, patience)
	}
	return nil, fmt.Errorf("%s ended (%s): %q", program, cmd.ProcessState, strings.TrimSpace(complaint.String()))
}
