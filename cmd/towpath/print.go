package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/towpath/towpath/internal/task"
)

// style is an SGR parameter.
type style string

const (
	normal style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func styleOf(state task.State) style {
	switch state {
	case task.Landed:
		return green
	case task.Leased, task.Verifying:
		return cyan
	case task.Review, task.Draft:
		return yellow
	case task.Blocked:
		return red
	case task.Waiting, task.Closed:
		return faint
	}
	return normal
}

// printer is the only way to a terminal. It takes the control codes out of all
// that it prints, because much of that was written by agents. On a terminal it
// can keep a footer below the lines that scroll.
type printer struct {
	w        io.Writer
	fd       int
	terminal bool
	colour   bool

	mu     sync.Mutex
	footer []string
}

func newPrinter(f *os.File) *printer {
	p := &printer{w: f, fd: int(f.Fd())}
	p.terminal = term.IsTerminal(p.fd) && os.Getenv("TERM") != "dumb"
	p.colour = p.terminal && os.Getenv("NO_COLOR") == ""
	return p
}

// steers reports whether a terminal would obey r rather than show it.
func steers(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// clean leaves text as text: no escape sequences, controls or direction overrides.
func clean(s string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(s, "\uFFFD")))
}

func (p *printer) paint(s style, text string) string {
	if !p.colour || s == normal || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// say prints a line.
func (p *printer) say(s style, format string, args ...any) {
	p.write(p.paint(s, strings.TrimRight(clean(fmt.Sprintf(format, args...)), "\n")) + "\n")
}

// heading prints an empty line and a title.
func (p *printer) heading(format string, args ...any) {
	p.write("\n")
	p.say(bold, format, args...)
}

// quote prints text, indented.
func (p *printer) quote(text string) {
	if text = strings.TrimRight(text, "\n"); text != "" {
		p.say(faint, "    %s", strings.ReplaceAll(text, "\n", "\n    "))
	}
}

type cell struct {
	style style
	text  string
}

func text[S ~string](s S) cell { return cell{normal, string(s)} }

func stateCell(s task.State) cell { return cell{styleOf(s), string(s)} }

// layout aligns rows in columns, with the first line of each cell.
func (p *printer) layout(indent string, rows [][]cell) []string {
	var widths []int
	for _, row := range rows {
		for i := range row {
			row[i].text, _, _ = strings.Cut(strings.ReplaceAll(clean(row[i].text), "\t", " "), "\n")
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i].text))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		line := indent
		for i, c := range row {
			if line += p.paint(c.style, c.text); i < len(row)-1 && widths[i] > 0 {
				line += strings.Repeat(" ", widths[i]-ansi.StringWidth(c.text)+2)
			}
		}
		lines[n] = strings.TrimRight(line, " ")
	}
	return lines
}

func (p *printer) table(indent string, rows [][]cell) {
	if len(rows) > 0 {
		p.write(strings.Join(p.layout(indent, rows), "\n") + "\n")
	}
}

// lines prints each cell as a line.
func (p *printer) lines(cells []cell) {
	var out strings.Builder
	for _, c := range cells {
		out.WriteString(p.paint(c.style, clean(c.text)) + "\n")
	}
	p.write(out.String())
}

func (p *printer) write(s string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.redraw(s, p.footer)
}

// setFooter replaces the footer, cut to the size of the terminal.
func (p *printer) setFooter(lines []string) {
	if width, height, err := term.GetSize(p.fd); err == nil && width > 1 && height > 2 {
		lines = lines[max(len(lines)-height+2, 0):]
		for i := range lines {
			lines[i] = ansi.Truncate(lines[i], width-1, "…")
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.redraw("", lines)
}

// redraw leaves the cursor on the footer's first line, so that erasing the footer
// needs no count of lines, which typing or a resized window would make wrong.
func (p *printer) redraw(above string, footer []string) {
	if len(p.footer) > 0 {
		above = "\r" + ansi.EraseScreenBelow + above
	}
	if len(footer) > 0 {
		above += strings.Join(footer, "\n") + "\n" + ansi.CursorUp(len(footer))
	}
	p.footer = footer
	_, _ = io.WriteString(p.w, above) // there is nowhere to report that printing failed
}

// clock words a moment in local time, with its date unless that is today.
func clock(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

// shellWord quotes a path, where it must be, for a command that the person will paste.
func shellWord(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
	}) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

func since(t time.Time) string { return time.Since(t).Truncate(time.Second).String() }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// logHandler prints the workers' log as plain lines.
type logHandler struct{ to *printer }

func (logHandler) Enabled(context.Context, slog.Level) bool { return true }
func (h logHandler) WithAttrs([]slog.Attr) slog.Handler     { return h }
func (h logHandler) WithGroup(string) slog.Handler          { return h }

func (h logHandler) Handle(_ context.Context, r slog.Record) error {
	if r.Level >= slog.LevelWarn {
		h.to.say(yellow, "warning: %s", r.Message)
	} else {
		h.to.say(faint, "note: %s", r.Message)
	}
	return nil
}
