package backlog

import (
	"strings"
	"unicode"
)

// A field is a part of a task that has a label.
type field uint8

const (
	noField field = iota
	// One value.
	priority
	taskType
	feature
	risk
	// Lists of names.
	files
	changesTests
	dependencies
	groups
	claims
	// Lists of sentences or commands.
	criteria
	nonGoals
	verification
	assertions
	fieldCount
)

func (f field) String() string {
	return [fieldCount]string{"", "Priority", "Type", "Feature", "Risk", "Likely files", "Changes tests",
		"Dependencies", "Conflict groups", "Claims", "Acceptance criteria", "Non-goals", "Verification", "Assertions"}[f]
}

func (f field) single() bool    { return f >= priority && f <= risk }
func (f field) sentences() bool { return f >= criteria }

// fieldNamed takes a label's letters, in lower case.
func fieldNamed(key string) field {
	switch key {
	case "priority":
		return priority
	case "type":
		return taskType
	case "feature":
		return feature
	case "risk":
		return risk
	case "likelyfiles", "likelyfile", "files", "file":
		return files
	case "changestests":
		return changesTests
	case "dependencies", "dependency", "dependson", "depends", "deps", "blockedby":
		return dependencies
	case "conflictgroups", "conflictgroup":
		return groups
	case "acceptancecriteria", "acceptance", "criteria":
		return criteria
	case "nongoals", "nongoal":
		return nonGoals
	case "verification", "verify", "checks":
		return verification
	case "claims":
		return claims
	case "assertions", "artifactassertions", "artifactassertion":
		return assertions
	}
	return noField
}

// A label is the "Name:" at the start of a line. The zero label is none.
type label struct {
	name, value           string
	field                 field
	bold, colon, misspelt bool
}

const maxLabelBytes = 32

// readLabel also takes a short line with no colon, which may be a sub-heading.
func readLabel(line string) label {
	rest := strings.TrimLeft(line, "*_")
	marks := line[:len(line)-len(rest)]
	end := strings.IndexFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsSpace(r) && r != '-' && r != '_' })
	if end < 0 {
		end = len(rest)
	}
	l := label{name: strings.TrimSpace(strings.TrimRight(rest[:end], "_")), bold: marks != ""}
	if l.name == "" || len(l.name) > maxLabelBytes {
		return label{}
	}
	// The marks close once only, so a glob's stars straight after them survive.
	rest, closed := strings.CutPrefix(strings.TrimPrefix(rest[len(l.name):], "(s)"), marks)
	if rest, l.colon = strings.CutPrefix(strings.TrimSpace(rest), ":"); !l.colon {
		rest, l.colon = strings.CutPrefix(rest, "：")
	}
	if !closed {
		if rest, closed = strings.CutPrefix(strings.TrimSpace(rest), marks); !closed {
			rest = strings.TrimSuffix(rest, marks)
		}
	}
	l.value = strings.TrimSpace(rest)
	if !l.colon && l.value != "" {
		return label{}
	}
	key := letters(l.name)
	if l.field = fieldNamed(key); l.field == noField {
		l.field = misspelling(key)
		l.misspelt = l.field != noField
	}
	return l
}

// marked reports whether the line is written as a label, known or not.
func (l label) marked() bool { return l.colon || l.bold }

func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// misspelling returns the field whose label is within two slips of key. Short
// labels are left out: too many words are that close to "type" or "risk".
func misspelling(key string) field {
	for f := priority; f < fieldCount && key != ""; f++ {
		if name := f.String(); len(name) >= 8 && unicode.ToLower(rune(name[0])) == rune(key[0]) && within(2, key, letters(name)) {
			return f
		}
	}
	return noField
}

// within reports whether at most n single-letter edits turn a into b.
func within(n int, a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= n
	}
	return n > 0 && (within(n-1, a[1:], b) || within(n-1, a, b[1:]) || within(n-1, a[1:], b[1:]))
}

// resembles returns the field that a line of free text may have been meant as:
// "Verification steps:", "**Dependencies** T1", or a row of a table.
func resembles(line string) field {
	line = strings.TrimLeft(line, "-+> \t")
	name := strings.TrimLeft(line, "*_| ")
	ends := ":："
	if name != line {
		ends += "*|"
	}
	end := strings.IndexAny(name, ends)
	if end < 0 || end > maxLabelBytes {
		return noField
	}
	name = strings.ToLower(name[:end])
	if f := fieldNamed(letters(name)); f != noField {
		return f
	}
	words := strings.Fields(name)
	if len(words) > 3 {
		return noField
	}
	for _, word := range words {
		switch letters(word) {
		case "depends", "dependency", "dependencies", "requires", "prerequisites", "blockers":
			return dependencies
		case "verify", "verification", "validation", "check", "checks", "test", "tests":
			return verification
		case "files", "paths":
			return files
		case "risk", "risks", "blast", "rsik":
			return risk
		case "type", "types", "typ", "tpye":
			return taskType
		case "priority", "prio":
			return priority
		case "acceptance", "criteria":
			return criteria
		case "conflict", "conflicts":
			return groups
		}
	}
	return noField
}
