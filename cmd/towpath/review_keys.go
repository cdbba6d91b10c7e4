package main

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
)

// sitting is one pass through work on a terminal.
type sitting struct {
	*cli
	app *app.App
	// after reports on each verdict that needed checks, once the person is done.
	after   []func() error
	running sync.WaitGroup
}

var errQuit = errors.New("quit")

// stepThrough takes a verdict on each piece of work. Verifiers must be running.
func (c *cli) stepThrough(ctx context.Context, a *app.App, exhibits []app.Exhibit) error {
	s := &sitting{cli: c, app: a}
	defer s.running.Wait()
	for i, e := range exhibits {
		diff, err := diffOf(ctx, a, e)
		if err == nil {
			err = s.judge(ctx, e, func(height int) []cell { return page(e, i, len(exhibits), diff, height) })
		}
		if errors.Is(err, errQuit) {
			break
		} else if task.Refused(err, task.Failed) { // someone else has dealt with it meanwhile
			s.after = append(s.after, func() error { return err })
		} else if err != nil {
			return err
		}
	}
	if len(s.after) > 0 {
		c.err.say(faint, "finishing the checks; an approval outlasts Ctrl-C, and lands with the next `towpath run`")
	}
	var worst error
	for _, report := range s.after {
		err := report()
		if _, said := errors.AsType[exit](err); err != nil && !said {
			if ctx.Err() != nil {
				return err
			}
			c.err.say(red, "%v", err)
		}
		if err != nil {
			worst = exitFailed
		}
	}
	return worst
}

// judge shows one piece of work until it has a verdict or is skipped.
func (s *sitting) judge(ctx context.Context, e app.Exhibit, page func(height int) []cell) error {
	width, height, err := term.GetSize(s.out.fd)
	if err != nil || height < 8 {
		width, height = 80, 24
	}
	s.out.write(ansi.CursorHomePosition + ansi.EraseEntireScreen)
	s.out.lines(page(height-3), width)
	keys := "a approve   d approve, with a note for later   r reject   v view all   s skip   q quit"
	if e.Landing != nil {
		keys = "o ok   r revert and redo   x revert and close   v view all   s skip   q quit"
	}
	for shown := time.Now(); ; {
		s.out.lines([]cell{{}, {bold, keys}}, width)
		key, err := readKey("adroxvsq")
		if err != nil || key == 'q' {
			return errQuit
		}
		var note string
		switch {
		case key == 's':
			return nil
		case key == 'v':
			s.out.lines(page(math.MaxInt32), 0)
			continue
		case !strings.Contains("   "+keys, "   "+string(key)+" "):
			continue
		case key != 'a' && key != 'o':
			if note = readLine(map[bool]string{true: "note: ", false: "reason: "}[key == 'd']); note == "" {
				continue
			}
		}
		return s.record(ctx, e, key, note, time.Since(shown))
	}
}

func (s *sitting) record(ctx context.Context, e app.Exhibit, key byte, note string, took time.Duration) error {
	id, attempt := e.Spec.ID, e.Last()
	d := api.Decision{Verb: api.Approve, Task: id, Work: attempt.Work, Note: note, Took: took}
	switch {
	case key == 'o':
		d.Verb = api.See
	case e.Landing != nil:
		var reply api.RevertReply
		var err error
		s.running.Go(func() {
			reply, err = s.app.Revert(ctx, api.RevertRequest{Task: id, Reason: note, Redo: key == 'r', Took: took})
		})
		s.after = append(s.after, func() error {
			if s.running.Wait(); err != nil {
				return err
			}
			return s.reportRevert(ctx, s.app, id, reply)
		})
		return nil
	case key == 'r':
		d.Verb = api.Reject
	}
	if err := s.app.Decide(ctx, d); err != nil || d.Verb != api.Approve {
		return err
	}
	s.after = append(s.after, func() error {
		t, verdict, err := s.app.Await(ctx, id, attempt.Fence)
		if err != nil {
			return err
		}
		return s.reportVerdict(t, verdict)
	})
	return nil
}

// raw calls read while the terminal passes on each key as it is pressed.
func raw(read func() error) error {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return err
	}
	return errors.Join(read(), term.Restore(fd, before))
}

// readKey waits for one of some keys. Ctrl-C and Ctrl-D are io.EOF. Whatever
// arrives several bytes at a time, such as an arrow key or a paste, is no verdict.
func readKey(keys string) (key byte, err error) {
	err = raw(func() error {
		for buf := make([]byte, 4096); ; {
			n, err := os.Stdin.Read(buf)
			if key = buf[0]; err != nil || key == 3 || key == 4 {
				return io.EOF
			}
			if n == 1 && strings.IndexByte(keys, key) >= 0 {
				return nil
			}
		}
	})
	return key, err
}

// readLine returns "" if the person gives up.
func readLine(prompt string) (line string) {
	_ = raw(func() (err error) {
		line, err = term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stdout}, prompt).ReadLine()
		return err
	})
	return strings.TrimSpace(line)
}
