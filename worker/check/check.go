// Package check runs set-up commands, checks and teardown in a checkout.
//
// [Run] runs one shell command under a time limit and an output limit. Its
// result holds the end of the output and a hash of all of it, and how many
// tests ran. [Assert] judges a file that the checks wrote.
package check

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/checkout"
	"github.com/towpath/towpath/worker/sandbox"
)

const (
	maxOutput = 256 << 20
	// How much of the output a result keeps.
	keptOnFailure = 12 << 10
	keptOnSuccess = 1 << 10
)

// Run runs a shell command in a checkout. An error means that it could not be
// started or that ctx ended, and says nothing about the command.
func Run(ctx context.Context, in *checkout.Checkout, command string) (task.Result, error) {
	long, short, digest := sandbox.NewTail(keptOnFailure), sandbox.NewTail(keptOnSuccess), sha256.New()
	var tests counter
	output := io.MultiWriter(long, short, digest, &tests)
	timeout := in.Recipe().Timeout
	exit, err := in.Start(ctx, sandbox.Command{
		Args: []string{"sh", "-c", command}, Env: in.Env(), Stdout: output, Stderr: output, Timeout: timeout, MaxOutput: maxOutput,
	})
	r := task.Result{Command: command, ExitCode: exit.Code, Output: long.String(), OutputSHA256: hex.EncodeToString(digest.Sum(nil))}
	switch {
	case exit.TimedOut:
		r.Stopped = fmt.Sprintf("it ran longer than check_timeout, %s", timeout)
	case exit.Flooded:
		r.Stopped = fmt.Sprintf("it printed more than %d MiB", maxOutput>>20)
	case r.Passed():
		r.Output = short.String()
	}
	if r.Stopped == "" {
		r.Tests = tests.total()
	}
	return r, err
}

// All runs commands in order, and returns the first that fails, or nil.
func All(ctx context.Context, in *checkout.Checkout, commands []string) (*task.Result, error) {
	for _, command := range commands {
		r, err := Run(ctx, in, command)
		if err != nil {
			return nil, err
		}
		if !r.Passed() {
			return &r, nil
		}
	}
	return nil, nil
}

// Teardown runs every teardown command, even if ctx has ended or some fail. It
// returns the failures.
func Teardown(ctx context.Context, in *checkout.Checkout) error {
	var failures error
	for _, command := range in.Recipe().Teardown {
		r, err := Run(context.WithoutCancel(ctx), in, command)
		if err == nil && !r.Passed() {
			err = fmt.Errorf("teardown %s: %s", r, r.Output)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
