package packet

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/towpath/towpath/coordinator/gate/diff"
	"github.com/towpath/towpath/coordinator/gate/secret"
	"github.com/towpath/towpath/internal/git"
	"github.com/towpath/towpath/internal/task"
)

const (
	maxListing = 32 << 20
	maxFile    = 256 << 10
	// maxOutput bounds what is taken from a search or a diff.
	maxOutput = 2 << 20
)

// tree reads the regular files of one commit. Its texts are safe to quote.
type tree struct {
	repo   git.Repo
	commit task.GitID
	copied []string

	paths []string
	blobs map[string]string
	// Each path that was read is in texts, or in withheld with the reason.
	texts, withheld map[string]string
}

// plain reports whether a path can stand in a line of Markdown.
func plain(path string) bool {
	return utf8.ValidString(path) && !strings.ContainsFunc(path, func(r rune) bool { return r == '`' || !unicode.IsPrint(r) })
}

func (t *tree) list(ctx context.Context) error {
	out, _, err := t.head(ctx, maxListing, "", "ls-tree", "-r", "-z", string(t.commit))
	t.blobs, t.texts, t.withheld = map[string]string{}, map[string]string{}, map[string]string{}
	for entry := range strings.SplitSeq(out[:strings.LastIndexByte(out, 0)+1], "\x00") {
		if about, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(about, "100") && plain(path) {
			t.paths, t.blobs[path] = append(t.paths, path), about[len("100644 blob "):]
		}
	}
	return err
}

// read loads files with two processes. Sizes come first, so that no large file is unpacked.
func (t *tree) read(ctx context.Context, paths []string) error {
	var asked []string
	var names strings.Builder
	for _, path := range paths {
		if task.CoversAny(t.copied, path) {
			t.withheld[path] = "private"
		} else if _, done := t.texts[path]; !done {
			asked = append(asked, path)
			fmt.Fprintln(&names, t.blobs[path])
		}
	}
	if len(asked) == 0 {
		return nil
	}
	out, err := t.repo.Feed(ctx, names.String(), "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return err
	}
	names.Reset()
	var small []string
	for i, line := range strings.Split(strings.TrimSpace(out), "\n") {
		if size, err := strconv.Atoi(line); err != nil || size > maxFile {
			t.withheld[asked[i]] = "too large"
		} else {
			small = append(small, asked[i])
			fmt.Fprintln(&names, t.blobs[asked[i]])
		}
	}
	if out, err = t.repo.Feed(ctx, names.String(), "cat-file", "--batch=%(objectsize)"); err != nil {
		return err
	}
	for _, path := range small {
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(rest) || ctx.Err() != nil {
			return fmt.Errorf("git cat-file did not give %s", path)
		}
		if why := unquotable(path, rest[:size]); why != "" {
			t.withheld[path] = why
		} else {
			t.texts[path] = rest[:size]
		}
		out = rest[size+1:]
	}
	return nil
}

func unquotable(path, text string) (why string) {
	switch {
	case strings.Contains(text, "\x00") || !utf8.ValidString(text):
		return "binary"
	case len(secret.Scan([]diff.File{{Path: path, New: []byte(text)}})) > 0:
		return "may hold a secret"
	}
	return ""
}

// head runs git until it has printed limit bytes, and reports whether it was cut short.
func (t *tree) head(ctx context.Context, limit int, input string, args ...string) (out string, cut bool, err error) {
	w := &capped{room: limit}
	if err = t.repo.Stream(ctx, strings.NewReader(input), w, args...); w.room < 0 {
		err = nil
	}
	return w.kept.String(), w.room < 0, err
}

type capped struct {
	kept strings.Builder
	room int
}

func (c *capped) Write(p []byte) (int, error) {
	if c.room -= len(p); c.room < 0 {
		return 0, io.ErrShortWrite
	}
	return c.kept.Write(p)
}
