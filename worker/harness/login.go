package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	syncEvery = 100 * time.Millisecond
	maxLogin  = 1 << 20
)

// login is the user's login file and a run's. A refresh token works once, so a
// refresh on either side must reach the other.
type login struct {
	own    string
	root   *os.Root // keeps the run's links from leading this process elsewhere
	lent   string
	agreed []byte
}

func shareLogin(own, dir, lent string) (done func() error, err error) {
	own, err = filepath.EvalSymlinks(own)
	if errors.Is(err, fs.ErrNotExist) {
		return func() error { return nil }, nil
	}
	l := &login{own: own, lent: lent}
	if l.agreed, err = os.ReadFile(own); err != nil {
		return nil, err
	}
	// A hard link shares at once what is written in place, but cannot cross file systems.
	if os.Link(own, filepath.Join(dir, lent)) != nil {
		if err := lend(own, filepath.Join(dir, lent)); err != nil {
			return nil, err
		}
	}
	if l.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	stop, last := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-time.After(syncEvery):
				_ = l.sync() // the last one reports
			case <-stop:
				last <- l.sync()
				return
			}
		}
	}()
	return func() error { close(stop); return errors.Join(<-last, l.root.Close()) }, nil
}

// sync carries over a login that either side has replaced. The user's wins a tie.
func (l *login) sync() error {
	own, lent := readLogin(os.OpenFile, l.own), readLogin(l.root.OpenFile, l.lent)
	switch {
	case own == nil: // logged out, or half written
	case bytes.Equal(own, lent):
		l.agreed = own
	case !bytes.Equal(own, l.agreed):
		if writeLogin(l.root.OpenFile, l.lent, own) == nil {
			l.agreed = own
		}
	case lent != nil:
		if err := writeLogin(os.OpenFile, l.own, lent); err != nil {
			return fmt.Errorf("the refreshed login could not be saved, so log in again: %w", err)
		}
		l.agreed = lent
	}
	return nil
}

type opener func(string, int, fs.FileMode) (*os.File, error)

// readLogin returns nil for anything but a file of JSON.
func readLogin(open opener, name string) []byte {
	f, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	// Reading at an offset fails on a pipe, where it would otherwise wait.
	if data, err := io.ReadAll(io.NewSectionReader(f, 0, maxLogin)); err == nil && json.Valid(data) {
		return data
	}
	return nil
}

// writeLogin writes in place, which other runs see through their hard links.
func writeLogin(open opener, name string, data []byte) error {
	f, err := open(name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, 0)
	return errors.Join(err, f.Truncate(int64(len(data))), f.Close())
}
