// Package backlog turns a backlog file into tasks.
//
// Start with [Read]. It does no I/O and takes time in proportion to its input.
// Whatever looks like a task or one of its fields is read, warned about or
// refused. Unknown dependencies and cycles pass through, because only the
// ledger knows the tasks of earlier imports.
package backlog

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/internal/task"
)

const (
	// MaxBytes is the size of the largest file that Read accepts.
	MaxBytes = 64 << 20
	// MaxTaskBytes is the most text that one task may have.
	MaxTaskBytes = 256 << 10
)

// Backlog is the tasks of one file, in the file's order.
type Backlog struct {
	Entries []task.Entry
	// Warnings have the form "file:line: message".
	Warnings []string
}

// Error is a reason to refuse a whole file.
type Error struct {
	File    string
	Line    int // from 1, or 0 when the file as a whole is at fault
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Read returns the tasks in data, the contents of the file called name. There
// is at least one. Its error is an [*Error].
func Read(name string, data []byte) (Backlog, error) {
	r := &report{file: name}
	text, err := decode(r, data)
	if err != nil {
		return Backlog{}, err
	}
	entries, err := readMarkdown(r, text)
	if err != nil {
		return Backlog{}, err
	}
	if err := link(r, entries); err != nil {
		return Backlog{}, err
	}
	return Backlog{entries, r.warnings}, nil
}

// A report words the errors and collects the warnings for one file.
type report struct {
	file     string
	warnings []string
}

func (r *report) errorf(line int, format string, args ...any) error {
	return &Error{r.file, line, fmt.Sprintf(format, args...)}
}

func (r *report) warnf(line int, format string, args ...any) {
	r.warnings = append(r.warnings, r.errorf(line, format, args...).Error())
}

// decode returns UTF-8 in which every line ends with a line feed.
func decode(r *report, data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", r.errorf(0, "the file is larger than %d MiB; split it and import each part", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", r.errorf(0, "%v; save the file as UTF-8", err)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n") + "\n"
	lineOf := func(offset int) int { return 1 + strings.Count(text[:offset], "\n") }
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", r.errorf(lineOf(strings.IndexAny(text, "\x00\ufffd")), "this is not UTF-8 text; save the file as UTF-8")
	}
	if i := strings.IndexByte(text, '\x1b'); i >= 0 {
		return "", r.errorf(lineOf(i), "this line holds a terminal escape code, which can hide a heading or a label; remove it")
	}
	return text, nil
}

const idRule = "up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit"

var validID = lazy.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`).MatchString

// link refuses duplicate ids and spells each dependency as its task does. Case
// is ignored because ids become file names, and some file systems ignore it.
func link(r *report, entries []task.Entry) error {
	key := func(id task.ID) string { return strings.ToUpper(string(id)) }
	byID := make(map[string]*task.Entry, len(entries))
	for i, e := range entries {
		if first, ok := byID[key(e.ID)]; ok {
			return r.errorf(e.Line, "the id %s on line %d repeats %s on line %d; give one of them another id", e.ID, e.Line, first.ID, first.Line)
		}
		byID[key(e.ID)] = &entries[i]
	}
	for i, e := range entries {
		for j, id := range e.DependsOn {
			if to, ok := byID[key(id)]; ok {
				e.DependsOn[j] = to.ID
			}
		}
		entries[i].DependsOn = distinct(e.DependsOn)
	}
	return nil
}

// distinct removes repeats in place and keeps the order.
func distinct[T comparable](list []T) []T {
	if len(list) < 2 {
		return list
	}
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(v T) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}
