package task_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/towpath/towpath/internal/task"
)

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"a.go", "a.go", true},
		{"a.go", "b.go", false},
		{"pkg", "pkg/a.go", true},
		{"pkg", "pkg2/a.go", false},
		{"pkg/*.go", "pkg/a.go", true},
		{"pkg/*.go", "pkg/a.md", false},
		{"pkg/*.go", "pkg/*.md", false},
		{"pkg/a*", "pkg/*_test.go", true},
		{"pkg/*.go", "other/*.go", false},
		{"**/*.go", "pkg", true},
		{"**/*.go", "pkg/deep/a.go", true},
		{"**/*.go", "README.md", false},
		{"src/{a,b}.ts", "src/b.ts", true},
		{"src/{a,b}.ts", "src/c.ts", false},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", true},
	} {
		if task.Overlap(c.a, c.b) != c.want || task.Overlap(c.b, c.a) != c.want {
			t.Errorf("Overlap(%q, %q) should be %v both ways", c.a, c.b, c.want)
		}
	}
}

func TestPatternsThatCoverOneFileOverlap(t *testing.T) {
	join := func(dirs []string, last string) string { return strings.Join(append(dirs, last), "/") }
	pattern := rapid.Custom(func(t *rapid.T) string {
		return join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "*", "**", "{a,b}"}), 0, 2).Draw(t, "dirs"),
			rapid.SampledFrom([]string{"a", "x.go", "*.go", "x.*", "*", "**", "?.md"}).Draw(t, "last"))
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := pattern.Draw(t, "a"), pattern.Draw(t, "b")
		for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"} {
			for _, name := range []string{"x.go", "y.go", "x.md"} {
				if file := dir + name; task.Covers(a, file) && task.Covers(b, file) && !task.Overlap(a, b) {
					t.Fatalf("%q and %q both cover %q but do not overlap", a, b, file)
				}
			}
		}
	})
}

func TestGuess(t *testing.T) {
	for paths, want := range map[string]task.Risk{
		"":                            {Blast: 3, Review: 3},
		"README.md auth/auth_test.go": {Blast: 1, Review: 1},
		"author/name.go":              {Blast: 2, Review: 2},
		"README.md Auth/login.go":     {Blast: 4, Review: 4},
		"db/migrations/001.sql":       {Blast: 4, Review: 3},
	} {
		if got := task.Guess(strings.Fields(paths)); got != want {
			t.Errorf("Guess(%q) = %v, want %v", paths, got, want)
		}
	}
}
