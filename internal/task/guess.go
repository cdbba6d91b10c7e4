package task

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// Guess scores a change to the given paths from their names alone: as its
// riskiest path, and harder to review the more paths there are.
func Guess(paths []string) Risk {
	if len(paths) == 0 {
		return Risk{Blast: 3, Review: 3}
	}
	r := Risk{Blast: 1, Review: 1}
	sources := 0
	for _, p := range paths {
		blast, review := guessPath(strings.ToLower(p))
		r.Blast, r.Review = max(r.Blast, blast), max(r.Review, review)
		if blast > 1 {
			sources++
		}
	}
	if sources > 10 {
		r.Review = max(r.Review, 3)
	}
	return r
}

func guessPath(p string) (blast, review Score) {
	words := strings.FieldsFunc(p, func(r rune) bool { return !unicode.IsLetter(r) })
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(wanted, w) })
	}
	switch ext := path.Ext(p); {
	case ext == ".md" || ext == ".rst" || has("test", "tests", "spec", "testdata", "fixtures", "docs"):
		return 1, 1
	case has("auth", "authentication", "authorization", "oauth", "security", "crypto", "secret", "secrets",
		"password", "credentials", "permissions", "payment", "payments", "billing"):
		return 4, 4
	case ext == ".tf" || has("migration", "migrations", "migrate", "deploy", "terraform", "workflows"):
		return 4, 3
	case ext == ".sql" || ext == ".proto" || has("schema", "dockerfile"):
		return 3, 2
	}
	return 2, 2
}
