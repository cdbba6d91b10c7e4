package backlog

import (
	"path"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/towpath/towpath/internal/lazy"
)

// A phrase is the words between two separators of a list, without remarks.
type phrase struct {
	words []word
	// afterRemark is set once a dash has begun a remark, which may have commas of its own.
	afterRemark bool
}

type word struct {
	text   string
	ticked bool
}

func (p phrase) String() string {
	texts := make([]string, len(p.words))
	for i, w := range p.words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

var markdownLink = lazy.MustCompile(`\[([^\[\]]+)\]\([^()]*\)`)

// phrases splits a list at commas, semicolons and conjunctions.
func phrases(s string) []phrase {
	if strings.Contains(s, "](") {
		s = markdownLink.ReplaceAllString(s, "$1")
	}
	var list []phrase
	var p phrase
	remark := false
	end := func() {
		if len(p.words) > 0 {
			list = append(list, p)
		}
		p = phrase{afterRemark: p.afterRemark || remark}
	}
	for s != "" {
		var w word
		w, s = cutWord(s)
		switch text := strings.TrimSuffix(w.text, ":"); {
		case w.ticked:
			if !remark {
				p.words = append(p.words, w)
			}
		case text == "," || text == ";" || text == "\n":
			end()
			remark = false
		case remark || w.text == "" || w.text[0] == '(' && !strings.Contains(text, ")/"):
		case conjunction(text):
			end()
		case strings.Trim(text, "-–—#→>") == "":
			remark = true
		default:
			p.words = append(p.words, word{text: text})
			// In "new: a.go" the colon introduces the name; in "a.go: new" it ends it.
			remark = text != w.text && !plainWord(text)
		}
	}
	end()
	return list
}

func conjunction(s string) bool {
	return s == "and" || s == "or" || s == "&" || s == "+" || s == "/" || s == "|"
}

// cutWord returns a code span, a separator, or text up to a space or separator
// that is outside parentheses and braces. It always consumes something.
func cutWord(s string) (word, string) {
	s = strings.TrimLeftFunc(s, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
	if s == "" {
		return word{}, ""
	}
	if s[0] == '`' {
		if code, rest := cutSpan(s); code != "" {
			return word{code, true}, rest
		}
		return word{}, strings.TrimLeft(s, "`")
	}
	depth := 0
	for i, r := range s {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		case depth <= 0 && (r == ',' || r == ';' || r == '`' || unicode.IsSpace(r)):
			i = max(i, 1)
			return word{text: s[:i]}, s[i:]
		}
	}
	return word{text: s}, ""
}

// pathLike tells a path from the words of a remark around it.
func pathLike(s string) bool {
	s = strings.TrimRight(s, ".")
	return strings.ContainsAny(s, `/\.*`) && s != "e.g" && s != "i.e" && s != "and/or" || strings.HasSuffix(s, "file") && capitalWord(s)
}

func (d *draft) appendPaths(paths []string, it item) ([]string, error) {
	before := len(paths)
	for _, p := range phrases(it.String()) {
		for i, w := range p.words {
			name := w.text
			if !w.ticked {
				name = unmark(name)
			}
			alone := !p.afterRemark && (len(p.words) == 1 || i == 0 && w.ticked)
			if !alone && !pathLike(name) || p.afterRemark && i > 0 || filler(name) {
				continue
			}
			name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
			if outside(name) {
				return nil, d.errorf(it.line, "%.80q is outside the repository; give a path from its root", w.text)
			}
			if !doublestar.ValidatePattern(name) {
				return nil, d.errorf(it.line, "%.80q is not a valid glob; close each [ and {", w.text)
			}
			if name == "." {
				name = "**"
			}
			paths = append(paths, name)
		}
	}
	if len(paths) == before {
		d.warnf(it.line, "%.80q names no file; put each path in backticks", it.String())
	}
	return paths, nil
}

// outside takes a clean path, and looks at each alternative in braces too.
func outside(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	drive := len(first) == 2 && first[1] == ':'
	return first == "" || first == ".." || first == "~" || drive ||
		strings.HasPrefix(name, "{/") || strings.Contains(name, "{../") || strings.Contains(name, ",../")
}

var (
	lineNumber = lazy.MustCompile(`:\d+([-:]\d+)?$`)
	boldName   = lazy.MustCompile(`^\*\*([^*/][^*]*[^*/])\*\*$`)
)

// unmark removes the punctuation of prose from a path written without backticks.
func unmark(name string) string {
	if name == "..." {
		return ""
	}
	if base := path.Base(name); name == "." || base != ".." && base != "." {
		name = strings.TrimSuffix(name, ".")
	}
	name = strings.Trim(name, `"'“”`)
	if m := boldName.FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	if strings.Contains(name, ":") {
		name = lineNumber.ReplaceAllString(name, "")
	}
	// Formatters escape these marks. Among forward slashes, a backslash is no separator.
	if strings.Contains(name, `\`) && strings.Contains(name, "/") || strings.HasPrefix(name, `\_`) || strings.HasPrefix(name, `\*`) {
		name = strings.NewReplacer(`\_`, "_", `\*`, "*", `\[`, "[", `\]`, "]").Replace(name)
	}
	return name
}

func filler(name string) bool {
	switch strings.ToLower(name) {
	case "etc", "tbd", "unknown", "…", "?":
		return true
	}
	return none(name) || strings.Contains(name, "://")
}
