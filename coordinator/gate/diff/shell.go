package diff

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for the part of a word that only running the command reveals.
const unknown = "\x00"

// place is the setting in which a command runs.
type place struct {
	dir      string // from the repository's root
	self     string // the script that holds the command, if any
	examined bool   // something looks at the command's output or exit code
}

// resolve gives the repository path that a word names, or "".
func (p place) resolve(word string) string {
	file := p.join(word)
	if word == "" || word[0] == '-' || strings.Contains(file, unknown) || strings.Contains(word, "://") ||
		file == "." || file == ".." || strings.HasPrefix(file, "../") {
		return ""
	}
	return file
}

func (p place) join(word string) string {
	if path.IsAbs(word) || strings.HasPrefix(word, "~") || strings.Contains(word+p.dir, unknown) {
		return unknown
	}
	return path.Join(p.dir, word)
}

// script follows shell text. Text that does not parse names nothing.
func (w *walker) script(text string, at place) {
	if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
		w.statements(file.Stmts, &at)
	}
}

func (w *walker) statements(list []*syntax.Stmt, at *place) {
	for i, s := range list {
		w.statement(s, at, i+1 < len(list) && examines(list[i+1], s))
	}
}

func (w *walker) statement(s *syntax.Stmt, at *place, examined bool) {
	defer func(outer bool) { at.examined = outer }(at.examined)
	at.examined = at.examined || examined || s.Negated || writesFile(s)
	for _, r := range s.Redirs {
		if r.Op == syntax.RdrIn {
			w.inspect(at.resolve(literal(r.Word, *at)))
		}
	}
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		piped := cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll
		w.statement(cmd.X, at, piped && !onlyDisplays(cmd.Y) || examines(cmd.Y, cmd.X))
		w.statement(cmd.Y, at, false)
	case *syntax.Block:
		w.statements(cmd.Stmts, at)
	case *syntax.Subshell:
		inner := *at
		w.statements(cmd.Stmts, &inner)
	default:
		w.inside(cmd, at)
	}
}

// inside follows a simple command, or the statements within a compound one.
func (w *walker) inside(cmd syntax.Command, at *place) {
	syntax.Walk(cmd, func(node syntax.Node) bool {
		captured := place{dir: at.dir, self: at.self, examined: true}
		switch n := node.(type) {
		case *syntax.Stmt:
			w.statement(n, at, false)
			return false
		case *syntax.CmdSubst:
			w.statements(n.Stmts, &captured)
			return false
		case *syntax.ProcSubst:
			w.statements(n.Stmts, &captured)
			return false
		case *syntax.UnaryTest:
			if word, ok := n.X.(*syntax.Word); ok && in(fileTests, n.Op.String()) {
				w.inspect(at.resolve(literal(word, *at)))
			}
		case *syntax.CallExpr:
			var args []string
			for _, word := range n.Args {
				args = append(args, literal(word, *at))
			}
			if len(args) > 1 && in("cd pushd", args[0]) {
				at.dir = at.join(args[len(args)-1])
			} else {
				w.call(args, *at)
			}
		}
		return true
	})
}

func literal(word *syntax.Word, at place) string { return literalParts(word.Parts, at) }

func literalParts(parts []syntax.WordPart, at place) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.NewReplacer(`\ `, " ", `\"`, `"`, `\$`, "$").Replace(p.Value))
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(literalParts(p.Parts, at))
		case *syntax.CmdSubst:
			// Scripts find their neighbours with $(dirname "$0").
			if at.self != "" && len(p.Stmts) == 1 && programOf(p.Stmts[0]) == "dirname" {
				text.WriteString(strings.Repeat("../", depth(at.dir)) + path.Dir(at.self))
			} else {
				text.WriteString(unknown)
			}
		default:
			text.WriteString(unknown)
		}
	}
	return text.String()
}

func depth(dir string) int {
	if dir == "." {
		return 0
	}
	return strings.Count(dir, "/") + 1
}

func programOf(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

func onlyDisplays(s *syntax.Stmt) bool { return in("tee cat tail head", programOf(s)) }

func writesFile(s *syntax.Stmt) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.RdrOut && r.Word.Lit() != "/dev/null" && path.Ext(r.Word.Lit()) != ".log"
	})
}

// examines reports whether next tests the statement before it: its exit code,
// or what it defined if it sourced a library.
func examines(next, before *syntax.Stmt) bool {
	return comparesStatus(next) || in(". source", programOf(before)) && isComparison(next)
}

func isComparison(s *syntax.Stmt) bool {
	_, bracketed := s.Cmd.(*syntax.TestClause)
	return bracketed || in("test [", programOf(s))
}

// comparesStatus reports whether a statement tests the $? of the one before.
func comparesStatus(s *syntax.Stmt) (found bool) {
	syntax.Walk(s, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && p.Param.Value == "?" {
			found = true
		}
		return !found
	})
	return found && programOf(s) != "exit"
}

// in reports whether word is one of a list separated by white space.
func in(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
