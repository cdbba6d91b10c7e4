package diff

import (
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

// source is one version of a file, read far enough to find its tests.
type source struct {
	path string
	lang *language
	// All three have the same offsets: code has no comments, and bare no strings either.
	text, code, bare string
	blocks           []*block // outer before inner
}

type role int

const (
	testRole role = iota
	groupRole
	helperRole
)

// block is a test, a class or suite of tests, or a helper, with its decorators.
type block struct {
	in               *source
	role             role
	name, fullName   string
	start, head, end int // head is the end of the name
}

func parse(file string, lang *language, text string) *source {
	s := &source{path: file, lang: lang, text: text, code: blank(lang.text, text, false), bare: blank(lang.text, text, true)}
	named := map[int]bool{}
	s.addBlocks(lang.test, testRole, named)
	s.addBlocks(lang.group, groupRole, named)
	s.addBlocks(lang.helper, helperRole, named)
	slices.SortStableFunc(s.blocks, func(a, b *block) int { return a.start - b.start })
	var open []*block
	for _, b := range s.blocks {
		open = slices.DeleteFunc(open, func(outer *block) bool { return outer.end <= b.start })
		if b.fullName = b.name; len(open) > 0 {
			b.fullName = open[len(open)-1].fullName + " " + b.name
		}
		open = append(open, b)
	}
	return s
}

func (s *source) addBlocks(pattern *lazy.Regexp, r role, named map[int]bool) {
	for _, m := range s.find(pattern) {
		i := 2
		for m[i] < 0 {
			i += 2
		}
		if named[m[i]] {
			continue
		}
		named[m[i]] = true
		b := &block{in: s, role: r, name: s.code[m[i]:m[i+1]], start: s.withDecorators(m[0]), head: m[i+1]}
		if s.lang.indented {
			b.end = s.indentEnd(m[0])
		} else {
			b.end = s.bracketEnd(m[0], b.head)
		}
		s.blocks = append(s.blocks, b)
	}
}

// find returns the matches that begin outside comments and strings.
func (s *source) find(pattern *lazy.Regexp) [][]int {
	if pattern == nil {
		return nil
	}
	return slices.DeleteFunc(pattern.FindAllStringSubmatchIndex(s.code, -1), func(m []int) bool { return s.bare[m[0]] == '~' })
}

func lineStart(text string, i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// withDecorators moves a block's start up over the decorators above it.
func (s *source) withDecorators(start int) int {
	nesting := 0
	for at := lineStart(s.bare, start); at > 0; {
		above := lineStart(s.bare, at-1)
		line := s.bare[above:at]
		nesting += balance(line)
		if nesting == 0 && decorator.MatchString(line) && !strings.Contains(line, "{}") && !strings.HasSuffix(strings.TrimSpace(line), "}") {
			start = above
		} else if nesting >= 0 || strings.TrimSpace(line) == "}" {
			break
		}
		at = above
	}
	return start
}

func balance(text string) (nesting int) {
	for i := range len(text) {
		nesting += bracket(text[i])
	}
	return nesting
}

// bracketEnd finds the end of the first line after head that closes a block's brackets.
func (s *source) bracketEnd(start, head int) int {
	if s.bare[start] == '{' {
		start++
	}
	nesting := 0
	for at := start; at < len(s.bare); {
		end := lineEnd(s.bare, at)
		line := strings.TrimSpace(s.bare[at:end])
		nesting += balance(line)
		braceFollows := strings.HasPrefix(strings.TrimLeft(s.bare[end:], " \t\r\n"), "{")
		if at = end; end >= head && nesting <= 0 && !braceFollows {
			return end
		}
	}
	return len(s.bare)
}

func (s *source) indentEnd(start int) int {
	at := lineEnd(s.bare, start)
	depth, nesting := indent(s.bare[start:]), balance(s.bare[start:at])
	for line := range strings.Lines(s.bare[at:]) {
		if nesting <= 0 && strings.TrimSpace(line) != "" && indent(line) <= depth {
			break
		}
		nesting += balance(line)
		at += len(line)
	}
	return at
}

func (s *source) tests() []*block {
	return slices.DeleteFunc(slices.Clone(s.blocks), func(b *block) bool { return b.role != testRole })
}

// around returns the innermost block that holds an offset, or nil.
func (s *source) around(offset int) *block {
	for _, b := range slices.Backward(s.blocks) {
		if b.start <= offset && offset < b.end {
			return b
		}
	}
	return nil
}

// body is what follows the name, without layout.
func (b *block) body() string { return squeeze(b.in.code[b.head:b.end]) }

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

var (
	word     = lazy.MustCompile(`[A-Za-z_]\w*`)
	leaves   = re(`^\s*(return( nil| None| 0| Ok\(\(\)\))?|exit 0);?\s*$`)
	deadCode = re(`^\s*if \(?(false|False|0)\b`)
)

func (b *block) mentions(name string) bool {
	return slices.Contains(word.FindAllString(b.in.bare[b.head:b.end], -1), name)
}

// live is the block's text without its name and the lines that can never run.
func (b *block) live() string {
	bare := b.in.bare
	first := min(lineEnd(bare, b.head), b.end)
	var text strings.Builder
	text.WriteString(bare[b.start:max(b.start, b.head-len(b.name))] + bare[b.head:first])
	depth, dead := -1, -1
	for line := range strings.Lines(bare[first:b.end]) {
		if strings.TrimSpace(line) == "" || dead >= 0 && indent(line) > dead {
			continue
		}
		if dead = -1; depth < 0 {
			depth = indent(line)
		}
		if indent(line) == depth && leaves.MatchString(line) {
			break
		}
		if deadCode.MatchString(line) {
			dead = indent(line)
		}
		text.WriteString(line)
	}
	return text.String()
}

func (l *language) asserts(text string) bool {
	return l.assertion.MatchString(tautology.ReplaceAllString(text, ""))
}

// asserts reports whether a test can fail, by itself or through a helper in its file.
func (b *block) asserts() bool {
	lang := b.in.lang
	return lang.asserts(b.live()) || slices.ContainsFunc(b.in.blocks, func(h *block) bool {
		return h.role == helperRole && b.mentions(h.name) && lang.asserts(h.live())
	})
}
