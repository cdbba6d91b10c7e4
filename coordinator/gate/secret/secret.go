// Package secret finds real-looking credentials that a change adds. Call Scan.
//
// The package is pure, and its time is linear in the size of the files. A
// value that the base already holds in one of the changed files is never a hit.
package secret

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/towpath/towpath/coordinator/gate/diff"
)

// Hit is one credential. Store and show its Fingerprint, never its Value.
type Hit struct {
	Path        string
	Line        int    // in the new content, from 1
	Kind        string // such as "GitHub token"
	Value       string // exactly as in the file
	Fingerprint string // "sha256:" and 12 hex digits of Value's hash
}

// Scan returns the credentials that the files gain, by file and line.
func Scan(files []diff.File) []Hit {
	var hits []Hit
	for _, f := range files {
		for _, hit := range find(f.New) {
			sum := sha256.Sum256([]byte(hit.Value))
			hit.Path, hit.Fingerprint = f.Path, fmt.Sprintf("sha256:%x", sum[:6])
			hits = append(hits, hit)
		}
	}
	if len(hits) == 0 {
		return nil
	}
	known := alreadyHeld(files, hits)
	return slices.DeleteFunc(hits, func(h Hit) bool { return known[h.Value] })
}

// shortest is a length that every value reaches.
const shortest = 8

// alreadyHeld finds which values the old contents hold, in one pass over them.
func alreadyHeld(files []diff.File, hits []Hit) map[string]bool {
	wanted, lengths := map[string]bool{}, map[string][]int{}
	for _, h := range hits {
		wanted[h.Value] = true
		if start := h.Value[:shortest]; !slices.Contains(lengths[start], len(h.Value)) {
			lengths[start] = append(lengths[start], len(h.Value))
		}
	}
	known := map[string]bool{}
	for _, f := range files {
		for i := 0; i+shortest <= len(f.Old); i++ {
			for _, n := range lengths[string(f.Old[i:i+shortest])] {
				if i+n <= len(f.Old) && wanted[string(f.Old[i:i+n])] {
					known[string(f.Old[i:i+n])] = true
				}
			}
		}
	}
	return known
}

func find(content []byte) (hits []Hit) {
	// Git's own test for a binary file.
	if bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 {
		return nil
	}
	text, number, offset := string(content), 0, 0
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		number++
		add := func(kind, value string) {
			if len(value) >= shortest && !seen[value] {
				seen[value] = true
				hits = append(hits, Hit{Line: number, Kind: kind, Value: value})
			}
		}
		if strings.Contains(line, "PRIVATE KEY") {
			for _, m := range keyHeader.FindAllStringIndex(line, -1) {
				add("private key", keyBody(text[offset+m[1]:]))
			}
		}
		offset += len(line)
		if !hasLongWord(line) {
			continue
		}
		lower := strings.ToLower(line)
		for _, f := range formats {
			if !slices.ContainsFunc(f.clues, func(clue string) bool { return strings.Contains(lower, clue) }) {
				continue
			}
			for _, m := range f.pattern.FindAllStringSubmatch(line, -1) {
				if f.real(m) {
					add(f.kind, m[len(m)-1])
				}
			}
		}
	}
	return hits
}

// hasLongWord spares most lines the patterns: no format fits in under 14 unbroken bytes.
func hasLongWord(line string) bool {
	run := 0
	for i := range len(line) {
		switch line[i] {
		case ' ', '\t', '"', '\'', '(', ')', '[', ']', ',':
			run = 0
		default:
			if run++; run == 14 {
				return true
			}
		}
	}
	return false
}
