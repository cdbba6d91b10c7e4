package diff

import (
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

const (
	slashComment = `//[^\n]*|(?s:/\*.*?\*/)`
	doubleQuoted = `"(?:\\(?s:.)|[^"\\\n])*"`
	singleQuoted = `'(?:\\.|[^'\\\n])*'`
	tripleQuoted = `(?s:""".*?"""|'''.*?''')`
)

// Each of these finds the comments (as group 1) and the strings of a language.
var (
	goText     = lexer(slashComment, doubleQuoted, singleQuoted, "`[^`]*`")
	scriptText = lexer(slashComment, doubleQuoted, singleQuoted, "`(?:\\\\(?s:.)|[^`\\\\])*`", `\(/(?:\\.|[^/*\\\n])(?:\\.|[^/\\\n])*/`)
	javaText   = lexer(slashComment, tripleQuoted, doubleQuoted, singleQuoted)
	rustText   = lexer(slashComment, `(?s:r##".*?"##|r#".*?"#|\br"[^"]*"|"(?:\\.|[^"\\])*")`, `'(?:\\.[^'\n]*|[^'\\])'`)
	pythonText = lexer(`#[^\n]*`, tripleQuoted, doubleQuoted, singleQuoted)
	rubyText   = lexer(`#[^\n]*|(?ms:^=begin.*?^=end)`, doubleQuoted, singleQuoted)
	shellText  = lexer(`(?m:^|[ \t])#[^\n]*`, doubleQuoted, `'[^'\n]*'`)
)

func lexer(comment string, quoted ...string) *lazy.Regexp {
	return lazy.MustCompile("(" + comment + ")|" + strings.Join(quoted, "|"))
}

// blank overwrites comments with spaces and, if asked, the insides of strings
// with tildes. Every offset stays what it was.
func blank(lex *lazy.Regexp, text string, quoted bool) string {
	out := []byte(text)
	for _, m := range lex.FindAllStringSubmatchIndex(text, -1) {
		for i := m[0]; i < m[1]; i++ {
			if m[2] >= 0 && out[i] != '\n' {
				out[i] = ' '
			} else if m[2] < 0 && quoted && i > m[0] && i < m[1]-1 {
				out[i] = '~'
			}
		}
	}
	return string(out)
}

// bracket is 1 for an opening bracket, -1 for a closing one and otherwise 0.
func bracket(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// lineEnd returns the offset after the line that holds offset i.
func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}
