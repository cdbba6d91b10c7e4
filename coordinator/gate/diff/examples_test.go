package diff

import (
	"strings"
	"testing"
)

func TestEmbeddedTestsMayGrowButNotChange(t *testing.T) {
	const python = "def double(n):\n    \"\"\"Doubles.\n\n    >>> double(2)\n    4\n    \"\"\"\n    return n\n"
	const rust = "/// Doubles.\n/// ```\n/// assert_eq!(double(2), 4);\n/// ```\npub fn double(n: u8) -> u8 { n }\n"
	const vitest = "export const double = (n) => n\nif (import.meta.vitest) {\n  it('doubles', () => {\n    expect(double(2)).toBe(4)\n  })\n}\n"
	for _, c := range []struct {
		path, old, from, to string
		tampers             bool
	}{
		{"a.py", python, "    4\n", "    2\n", true},
		{"a.py", python, "double(2)", "double(2) # doctest: +SKIP", true},
		{"a.py", python, "return n", "return 2 * n", false},
		{"a.py", python, "    4\n", "    4\n    >>> double(0)\n    0\n", false},
		{"src/a.rs", rust, "4);", "2);", true},
		{"src/a.rs", rust, "/// ```\n/// assert", "/// ```ignore\n/// assert", true},
		{"src/a.rs", rust, "{ n }", "{ 2 * n }", false},
		{"src/a.ts", vitest, "toBe(4)", "toBe(2)", true},
		{"src/a.ts", vitest, "=> n\n", "=> 2 * n\n", false},
	} {
		change := File{c.path, []byte(c.old), []byte(strings.Replace(c.old, c.from, c.to, 1))}
		found := NewRules(nil, nil, nil, func(string) []byte { return nil }).Tampering([]File{change})
		if len(found) > 0 != c.tampers {
			t.Errorf("%s, %q to %q: got %v", c.path, c.from, c.to, found)
		}
	}
}
