package diff

import (
	"slices"
	"strings"
)

// OnlyAddsTests reports whether f is a new test file, or keeps all of its check
// part and gains only tests, table rows, assertions, imports and helpers.
// An addition that it does not recognise makes it false.
func (r *Rules) OnlyAddsTests(f File) bool {
	if f.Old == nil && r.Kind(f.Path) == Test {
		return true
	}
	before, after := r.checkPart(f)
	lang := r.language(f)
	if before == after || lang == nil {
		return before == after
	}
	old := parse(f.Path, lang, before)
	g := growth{lang: lang, known: map[string]bool{}, called: map[string]bool{}}
	for _, m := range call.FindAllStringSubmatch(old.bare, -1) {
		g.called[m[1]] = true
	}
	for _, name := range word.FindAllString(old.bare, -1) {
		g.known[name] = true
	}
	was, now := old.outline(), parse(f.Path, lang, after).outline()
	return g.keepsImports(imports(was), imports(now)) && g.extends(was, now, nil) && len(r.Tampering([]File{f})) == 0
}

var importWord = re(`[\w./@*-]+`)

// imports lists the words of all imports, so that a list may grow or be laid out anew.
func imports(nodes []*node) (words []string) {
	for _, n := range nodes {
		if !isImport(n) {
			words = append(words, imports(n.children)...)
			continue
		}
		text := n.code + n.closer
		for _, child := range n.children {
			text += " " + child.code
		}
		words = append(words, importWord.FindAllString(text, -1)...)
	}
	return words
}

const importKeywords = "import from use require require_relative const let var as type static"

// keepsImports reports whether the imports lose nothing, and bind no name that old code calls.
func (g growth) keepsImports(before, after []string) bool {
	left := slices.Clone(after)
	for _, name := range before {
		if i := slices.Index(left, name); i >= 0 {
			left = slices.Delete(left, i, i+1)
		} else if !in(importKeywords, name) {
			return false
		}
	}
	return !slices.ContainsFunc(left, func(name string) bool { return g.called[name] && !in(importKeywords, name) })
}

// node is a line with the decorators above it and the lines indented under it.
type node struct {
	code, bare           string
	decorators, children []*node
	closer               string // the lines that close it, without layout
	whole                string // bare, with its children and closer
}

var closes = re(`^\s*([)\]}]|(end|fi|done|esac)\s*$)`)

func (s *source) outline() []*node {
	var lines []*node
	at := 0
	for bare := range strings.Lines(s.bare) {
		if strings.TrimSpace(bare) != "" {
			lines = append(lines, &node{code: s.code[at : at+len(bare)], bare: bare, whole: bare})
		}
		at += len(bare)
	}
	return nest(lines)
}

func nest(lines []*node) (nodes []*node) {
	var decorators []*node
	for len(lines) > 0 {
		n, end := lines[0], 1
		var inner []*node
		for ; end < len(lines); end++ {
			line := lines[end]
			deeper := indent(line.bare) - indent(n.bare)
			if deeper < 0 || deeper == 0 && !closes.MatchString(line.bare) {
				break
			}
			if deeper > 0 {
				inner = append(inner, line)
			} else {
				n.closer += squeeze(line.code)
			}
			n.whole += line.bare
		}
		n.children, lines = nest(inner), lines[end:]
		if decorator.MatchString(n.bare) && len(lines) > 0 && !strings.HasSuffix(strings.TrimSpace(n.whole), "}") {
			decorators = append(decorators, n)
			continue
		}
		n.decorators, decorators = decorators, nil
		nodes = append(nodes, n)
	}
	return nodes
}

// growth compares the outlines of two versions of a file.
type growth struct {
	lang   *language
	known  map[string]bool // every word of the old code: binding one anew could change an old test
	called map[string]bool // those that it calls
}

// extends reports whether after is before, in order, with harmless nodes put in.
func (g growth) extends(before, after []*node, parent *node) bool {
	before = slices.DeleteFunc(slices.Clone(before), isImport)
	for _, n := range after {
		switch {
		case isImport(n):
		case len(before) > 0 && g.grewFrom(before[0], n):
			before = before[1:]
		case !g.harmless(n, parent):
			return false
		}
	}
	return len(before) == 0
}

func isImport(n *node) bool { return importLine.MatchString(n.bare) }

func (g growth) grewFrom(was, n *node) bool {
	same := func(a, b string) bool {
		return strings.TrimSuffix(squeeze(a), ",") == strings.TrimSuffix(squeeze(b), ",")
	}
	return same(was.code, n.code) && same(was.closer, n.closer) && len(was.decorators) == len(n.decorators) &&
		slices.EqualFunc(was.decorators, n.decorators, g.grewFrom) && g.extends(was.children, n.children, n)
}

var (
	escapes     = re(`\b(return|exit|Exit|_exit|continue|break|goto|recover|trap|Goexit|(?i:skip\w*))\b`)
	declaration = re(`^\s*(?:(?:const|let|var|val|mut|type|local|final|private|static)\s+)*(\w+(?:, \w+)*)\s*(?::?=[^=]|: \w.*=|struct\b)`)
	opensList   = re(`([(\[,]|[\w\]}]\{|[=:(\[,] \{|^\s*\{)\s*$`)
	row         = re(`^\s*([{\[("'\d]|-\d|[\w.]+[({]|[\w.]+,\s*$)`)
	call        = re(`(?:^|[^.\w])(\w+)\(`)
	subtest     = re(`^\s*\w+\.Run\("`)
	guard       = re(`^\s*(if|for) `)
	rebinds     = re(`^\s*[\w.\[\]]+\s*=[^=]`)
)

// harmless reports whether a whole new node leaves the old tests as they were.
func (g growth) harmless(n, parent *node) bool {
	if balance(n.whole) != 0 {
		return false
	}
	head := ""
	for _, d := range n.decorators {
		head += d.code
	}
	if blocks := parse("", g.lang, head+n.code).blocks; len(blocks) > 0 {
		b := blocks[0]
		titled := b.in.bare[b.head-1] == '~' || b.role == groupRole && strings.Contains(n.bare, "describe")
		return titled || !g.known[b.name] && !setUp.MatchString(b.name) && !strings.Contains(head, "@Before")
	}
	if subtest.MatchString(n.bare) {
		return true
	}
	if escapes.MatchString(n.whole) && !row.MatchString(n.bare) {
		return false
	}
	if m := declaration.FindStringSubmatch(n.bare); m != nil {
		return !slices.ContainsFunc(strings.Split(m[1], ", "), func(name string) bool { return g.known[name] && !in("_ err ok", name) })
	}
	if parent != nil && opensList.MatchString(parent.bare) {
		return row.MatchString(n.bare)
	}
	if guard.MatchString(n.bare) {
		closed := n.closer != "" || len(n.children) > 0 && g.lang.indented
		return closed && g.lang.asserts(n.whole) && !rebinds.MatchString(n.whole)
	}
	return g.lang.asserts(n.bare) && !rebinds.MatchString(n.whole)
}
