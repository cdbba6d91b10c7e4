package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	// last is the latest verdict, which the next page confirms.
	last string
	// after reports on each verdict, once the person is done.
	after   []func() error
	running sync.WaitGroup
	// checking is true once a verdict has started checks.
	checking bool
}

var errQuit = errors.New("quit")

// stepThrough takes a verdict on each piece of work. Verifiers must be running.
func (c *cli) stepThrough(ctx context.Context, a *app.App, exhibits []app.Exhibit) error {
	s := &sitting{cli: c, app: a}
	defer s.running.Wait()
	if err := s.turnPages(ctx, exhibits); err != nil && !errors.Is(err, errQuit) {
		return err
	}
	if s.checking {
		c.err.say(faint, "finishing the checks; after Ctrl-C, approved work lands with the next run")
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
	if left := len(exhibits) - len(s.after); left > 0 {
		c.out.say(normal, "%s left to review", count(left, "task"))
	}
	c.warnIfBehind(ctx, a)
	return worst
}

func (s *sitting) turnPages(ctx context.Context, exhibits []app.Exhibit) error {
	s.out.write(ansi.SetModeAltScreenSaveCursor)
	defer s.out.write(ansi.ResetModeAltScreenSaveCursor)
	for i, e := range exhibits {
		diff, err := diffOf(ctx, s.app, e)
		if err == nil {
			err = s.judge(ctx, e, func(tail int) []cell { return page(e, i, len(exhibits), diff, tail) })
		}
		if task.Refused(err, task.Failed) { // someone else has dealt with it meanwhile
			s.last, s.after = err.Error(), append(s.after, func() error { return err })
		} else if err != nil {
			return err
		}
	}
	return nil
}

// judge shows one piece of work until it has a verdict or is skipped.
func (s *sitting) judge(ctx context.Context, e app.Exhibit, page func(tail int) []cell) error {
	keys, legend := "adr", "a approve   d approve with a note   r reject   s skip   q quit"
	if e.Landing != nil {
		keys, legend = "orx", "o ok   r revert and redo   x revert and close   s skip   q quit"
	}
	for shown, top := time.Now(), 0; ; {
		room := s.draw(page, &top, legend)
		key, err := readKey(ctx, keys+"sq bjk")
		if err != nil || key == 'q' {
			return errQuit
		}
		if step, scrolls := map[byte]int{' ': room, 'b': -room, 'j': 1, 'k': -1}[key]; scrolls {
			top += step
			continue
		}
		var note string
		switch key {
		case 's':
			s.last = fmt.Sprintf("skipped %s", e.Spec.ID)
			return nil
		case 'd', 'r', 'x':
			s.out.write(ansi.CursorUp(1) + ansi.EraseScreenBelow)
			if note = readLine(map[bool]string{true: "note", false: "reason"}[key == 'd'] + " (empty to go back): "); note == "" {
				continue
			}
		}
		return s.record(ctx, e, key, note, time.Since(shown))
	}
}

// draw fills the screen with a page's title, its rows from top on, and the keys.
// It keeps top in range, and returns how many rows fit.
func (s *sitting) draw(page func(tail int) []cell, top *int, legend string) (room int) {
	width, height, err := term.GetSize(s.out.fd)
	if err != nil || height < 8 || width < 20 {
		width, height = 80, 24
	}
	all, keys := page(height/8), wrap([]cell{{bold, legend}}, width)
	screen, rows := wrap(all[:1], width)[:1], wrap(all[1:], width)
	room = max(height-len(keys)-3, 1)
	*top = max(min(*top, len(rows)-room), 0)
	end := min(*top+room, len(rows))
	screen = append(append(screen, rows[*top:end]...), make([]cell, room-(end-*top))...)
	state := cell{faint, s.last}
	if len(rows) > room {
		state = cell{yellow, fmt.Sprintf("lines %d-%d of %d: space, b, j and k scroll   %s", *top+1, end, len(rows), s.last)}
	}
	s.out.write(ansi.CursorHomePosition + ansi.EraseScreenBelow)
	s.out.lines(append(append(screen, wrap([]cell{state}, width)[0]), keys...))
	return room
}

func (s *sitting) record(ctx context.Context, e app.Exhibit, key byte, note string, took time.Duration) error {
	id, attempt := e.Spec.ID, e.Last()
	d := api.Decision{Verb: api.Approve, Task: id, Work: attempt.Work, Note: note, Took: took}
	done := "approved"
	switch {
	case key == 'o':
		d.Verb, done = api.See, "seen"
	case e.Landing != nil:
		s.last, s.checking = fmt.Sprintf("reverting %s", id), true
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
		d.Verb, done = api.Reject, "rejected"
	}
	if err := s.app.Decide(ctx, d); err != nil {
		return err
	}
	said := fmt.Sprintf("%s %s", done, id)
	if s.last = said; d.Verb != api.Approve {
		s.after = append(s.after, func() error { s.out.say(normal, "%s", said); return nil })
		return nil
	}
	s.checking = true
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

// readKey waits for one of some keys; the arrow and page keys stand for those
// that scroll. Ctrl-C and Ctrl-D are io.EOF. Whatever else arrives several bytes
// at a time, such as a paste, is no verdict.
func readKey(ctx context.Context, keys string) (key byte, err error) {
	scrolling := map[string]string{"\x1b[A": "k", "\x1b[B": "j", "\x1b[5~": "b", "\x1b[6~": " "}
	err = raw(func() error {
		for buf := make([]byte, 4096); ; {
			n, err := os.Stdin.Read(buf)
			if err != nil || ctx.Err() != nil || buf[0] == 3 || buf[0] == 4 {
				return io.EOF
			}
			if typed := cmp.Or(scrolling[string(buf[:n])], string(buf[:n])); len(typed) == 1 && strings.Contains(keys, typed) {
				key = typed[0]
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
