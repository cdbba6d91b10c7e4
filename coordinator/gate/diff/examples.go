package diff

import (
	"path"
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

// These find the tests that live in comments or in the code itself, where
// neither the revert test nor the original test can take them apart from it.
var (
	pythonExample = lazy.MustCompile(`(?m)^[ \t]*>>> .*(?:\n[ \t]*[^\s>"'].*|\n[ \t]*['"][^'"].*)*`)
	rustExample   = lazy.MustCompile("(?m)^[ \\t]*//[/!] ?```(?:rust|should_panic)?[ \\t\\r]*\\n(?s:.*?)```")
	vitestBlock   = lazy.MustCompile(`(?ms)^if \(import\.meta\.vitest\) \{.*?^\}`)
)

// examples returns a file's embedded tests, without their spacing.
func examples(file string, content []byte) []string {
	var found []string
	switch text := string(content); path.Ext(file) {
	case ".py":
		found = pythonExample.FindAllString(text, -1)
	case ".rs":
		found = rustExample.FindAllString(text, -1)
	case ".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx":
		found = strings.Split(vitestBlock.FindString(text), "\n")
	}
	for i, example := range found {
		found[i] = strings.Join(strings.Fields(example), " ")
	}
	return slices.DeleteFunc(found, func(example string) bool { return example == "" })
}

// lostExamples reports each file that has lost or changed an embedded test,
// unless the test has only moved to another file.
func (a *audit) lostExamples(files []File) {
	kept := map[string]bool{}
	for _, f := range files {
		for _, example := range examples(f.Path, f.New) {
			kept[example] = true
		}
	}
	for _, f := range files {
		if slices.ContainsFunc(examples(f.Path, f.Old), func(example string) bool { return !kept[example] }) {
			a.report(f.Path, "changes or removes a doctest or an in-source test")
		}
	}
}
