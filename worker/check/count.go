package check

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/towpath/towpath/internal/lazy"
)

// maxLine is how much of a line is read. No runner's summary is longer.
const maxLine = 1 << 10

// A counter works out from a command's output how many tests ran.
//
// The gate compares a passing run with a failing one, and takes 0 to mean that
// there was no test to run. So a number that a runner prints only on failure is
// no count, and neither is that of a run in which something failed to load.
type counter struct {
	line []byte

	runners tally
	// plain is from lines that any script may print. It stands only where no runner spoke.
	plain tally
	// uncounted is set when tests passed without saying how many.
	uncounted bool
	doubt     bool

	goTest   goTest
	unittest unittest
	tap      tap
	// surefire is set once Maven has shown that it reports passing runs too.
	surefire bool
	// noSpec is set when the file that RSpec could not load does not exist.
	noSpec bool
}

type tally struct {
	tests int
	seen  bool
}

func (t *tally) add(n int) { t.tests, t.seen = t.tests+n, true }

func (c *counter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		c.line = append(c.line, part[:min(len(part), maxLine-len(c.line))]...)
		if part[len(part)-1] == '\n' {
			c.endLine()
		}
	}
	return len(p), nil
}

func (c *counter) endLine() {
	line := strings.TrimRight(string(c.line), " \r\n")
	c.line = c.line[:0]
	if line = line[strings.LastIndexByte(line, '\r')+1:]; strings.Contains(line, "\x1b") {
		line = ansi.Strip(line)
	}
	if line != "" && !c.doubt {
		c.readGo(line)
		c.readUnittest(line)
		c.readTAP(line)
		c.readSummary(line)
	}
}

// total ends the output. It is nil where that gives no count.
func (c *counter) total() *int {
	c.endLine()
	t := c.runners
	if c.tap.planned {
		t.add(c.tap.points)
	}
	if !t.seen {
		t = c.plain
	}
	if c.doubt || !t.seen || t.tests < 0 || t.tests == 0 && c.uncounted {
		return nil
	}
	return &t.tests
}

var quantity = lazy.MustCompile(`\b(\d{1,9}) ([a-z]+)`)

// sum adds up the numbers that stand before the given words.
func sum(line string, words ...string) (n int) {
	for _, m := range quantity.FindAllStringSubmatch(line, -1) {
		for _, word := range words {
			if m[2] == word || m[2] == word+"s" {
				n += atoi(m[1])
			}
		}
	}
	return n
}

// atoi takes a submatch of digits, which may be empty.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
