package packet

import (
	"path"
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

// language is what lines of text can tell about code. A mistake here costs an
// agent a look, never a verdict, so no parser is needed.
type language struct {
	extensions []string
	// declares matches the first line of a declaration. Its one group that matches is the name.
	declares *lazy.Regexp
	// keywords is an extended regular expression for what comes before a module's name in an import.
	keywords string
	// imports reports whether a line of the file from imports a module.
	imports func(from, line string, m module) bool
}

// module is a file as its importers know it.
type module struct {
	file string
	// name is the slash-separated name that imports use, and word its last part.
	name, word string
}

type languages []*language

var knownLanguages = func() languages {
	re := lazy.MustCompile
	return languages{
		{[]string{".go"}, re(`^func (?:\([^)]*\) )?(\w+)|^(?:type|var|const) (\w+)|^(?:var|const) \($`), `^(import)?[[:space:]]*[[:alnum:]_.]*[[:space:]]*"`, importsPackage},
		{[]string{".py"}, re(`^(?:    |\t)?(?:async )?(?:def|class) (\w+)|^([A-Z][A-Z0-9_]*)(?::[^=]+)? =`), `^[[:space:]]*(from|import) `, importsPython},
		{
			[]string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
			re(`^(?:export )?(?:default |declare |abstract |async )*(?:function\*?|class|interface|type|enum) (\w+)|^export (?:const|let|var) (\w+)|^(?:module\.)?exports\b(?:\.(\w+))?|^export [{*]`),
			`(from|import|require)[ (]*['"]`, importsPath,
		},
		{[]string{".rs"}, re(`^\s*pub(?:\([^)]*\))? (?:async |unsafe |const )*(?:fn|struct|enum|trait|type|const|static|mod) (\w+)|^impl\b`), `(use|mod) `, importsRust},
		{[]string{".java"}, re(`^\s*(?:public|protected) [^=(]*?(?:(?:class|interface|enum|record) (\w+)|(\w+) ?[(=;])`), `^import `, importsJava},
		{[]string{".rb"}, re(`^\s*(?:def (?:self\.)?|class |module )(\w+)`), `(require|require_relative|load)[ (]`, importsPath},
		{[]string{".sh", ".bash"}, re(`^function (\w+)|^(\w+) ?\(\)`), `(^|[[:space:];&])(source|\.) `, importsScript},
	}
}()

// of returns a file's language, or nil.
func (all languages) of(file string) *language {
	for _, l := range all {
		if slices.Contains(l.extensions, path.Ext(file)) {
			return l
		}
	}
	return nil
}

func (all languages) pathspecs() (specs []string) {
	for _, l := range all {
		for _, ext := range l.extensions {
			specs = append(specs, "*"+ext)
		}
	}
	return specs
}

// maxDeclaration is how many lines of a signature or a type are kept.
const maxDeclaration = 20

// outline returns the declarations in some code, with the members of types and
// without the bodies of functions.
func (l *language) outline(text string) string {
	if l == nil {
		return ""
	}
	var out strings.Builder
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		if !l.declares.MatchString(lines[i]) {
			continue
		}
		words := tokens(lines[i][:strings.IndexByte(lines[i]+"(", '(')])
		members := l.extensions[0] != ".java" && slices.ContainsFunc(words, func(w string) bool {
			return slices.Contains([]string{"type", "struct", "interface", "enum", "trait"}, w)
		}) || strings.Contains(lines[i], "interface ") && !strings.Contains(lines[i], "(")
		for first, depth := i, 0; ; i++ {
			out.WriteString(clip(lines[i]) + "\n")
			depth += strings.Count(lines[i], "(") - strings.Count(lines[i], ")")
			if members {
				depth += strings.Count(lines[i], "{") - strings.Count(lines[i], "}")
			}
			if depth <= 0 || i+1 == len(lines) || i+1-first == maxDeclaration {
				break
			}
		}
	}
	return out.String()
}

// names returns what some code declares.
func (l *language) names(text string) (names []string) {
	for line := range strings.Lines(text) {
		if match := l.declares.FindStringSubmatch(line); match != nil {
			names = append(names, strings.Join(match[1:], ""))
		}
	}
	return names
}

func clip(line string) string {
	if line = strings.TrimRight(line, "\r\n"); len(line) > 200 {
		return strings.ToValidUTF8(line[:200], "") + "…"
	}
	return line
}

// tokens splits a line into identifiers.
func tokens(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool {
		return r < 0x80 && r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

// endsIn reports whether the last parts of a path are end.
func endsIn(p, end string) bool { return strings.HasSuffix("/"+p, "/"+end) }

func importsPackage(_, line string, m module) bool { return strings.Contains(line, `"`+m.name+`"`) }

func importsJava(_, line string, m module) bool {
	name := strings.ReplaceAll(strings.Trim(line[strings.LastIndexByte(line, ' ')+1:], ";\r"), ".", "/")
	return endsIn(m.name, name) || strings.Contains(line, " static ") && endsIn(m.name, path.Dir(name))
}

func importsRust(from, line string, m module) bool {
	words := tokens(line)
	if slices.Contains(words, "mod") && !strings.HasPrefix(m.file, path.Dir(from)+"/") {
		return false
	}
	return slices.Contains(words, m.word) && !slices.Contains(words, "std")
}

func importsScript(_, line string, m module) bool { return strings.Contains(line, path.Base(m.file)) }

func importsPython(from, line string, m module) bool {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r,()", r) })
	if len(words) < 2 {
		return false
	}
	slashed := func(s string) string { return strings.ReplaceAll(s, ".", "/") }
	if words[0] == "import" {
		return slices.ContainsFunc(words[1:], func(w string) bool { return endsIn(m.name, slashed(w)) })
	}
	source := strings.TrimLeft(words[1], ".")
	dots := len(words[1]) - len(source)
	return slices.ContainsFunc(append(words[2:], ""), func(member string) bool {
		if dots > 0 {
			return m.name == path.Join(from, strings.Repeat("../", dots), slashed(source), member)
		}
		return endsIn(m.name, path.Join(slashed(source), member))
	})
}

// importsPath reads a quoted path, which is relative to the importer or to some root.
func importsPath(from, line string, m module) bool {
	parts := strings.Split(strings.ReplaceAll(line, "'", `"`), `"`)
	for i := 1; i < len(parts); i += 2 {
		for _, name := range []string{parts[i], strings.TrimSuffix(parts[i], path.Ext(parts[i]))} {
			name = strings.TrimSuffix(name, "/index")
			if strings.HasPrefix(name, ".") || strings.Contains(line, "require_relative") {
				if path.Join(path.Dir(from), name) == m.name {
					return true
				}
			} else if (strings.Contains(name, "/") || path.Ext(from) == ".rb") && endsIn(m.name, strings.TrimLeft(name, "@~/")) {
				return true
			}
		}
	}
	return false
}
