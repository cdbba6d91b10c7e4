package task

import (
	"fmt"
	"slices"
	"strings"
)

// Assertion is a fact about an artifact: a JSON file that a task's checks
// write. The verifier judges it after the checks have run.
type Assertion struct {
	// Claim is the claim that the assertion backs, or "" for the task as a whole.
	Claim string `json:"claim,omitempty"`
	// File is slash-separated and relative to the repository's root.
	File string `json:"file"`
	// Path leads to a value in the file, as in "runs[0].ms" or "runs[*].ms".
	Path  string `json:"path"`
	Op    Op     `json:"op"`
	Value JSON   `json:"value,omitempty"`
}

// String is one line that no other assertion shares, such as
// "assert out/r.json: latency.p99 lt 200 (fast)".
func (a Assertion) String() string {
	s := "assert " + a.File + ": " + a.Path + " " + string(a.Op)
	if a.Value != "" {
		s += " " + string(a.Value)
	}
	if a.Claim != "" {
		s += " (" + a.Claim + ")"
	}
	return s
}

// JSON is one JSON value as compact text, which keeps every digit of a number.
type JSON string

// Op is what an assertion requires of the value at its path.
type Op string

// The operators.
const (
	Exists      Op = "exists"
	NotNull     Op = "not_null"
	Equals      Op = "equals"
	NotEquals   Op = "not_equals"
	Contains    Op = "contains"
	NotContains Op = "not_contains"
	GT          Op = "gt"
	GTE         Op = "gte"
	LT          Op = "lt"
	LTE         Op = "lte"
	LenEq       Op = "len_eq"
	LenGTE      Op = "len_gte"
)

// Ops returns every operator.
func Ops() []Op {
	return []Op{Exists, NotNull, Equals, NotEquals, Contains, NotContains, GT, GTE, LT, LTE, LenEq, LenGTE}
}

// Known reports whether o is one of [Ops].
func (o Op) Known() bool { return slices.Contains(Ops(), o) }

// Step is one part of an assertion's path: an object's key or, where Key is
// empty, an array's index.
type Step struct {
	Key   string
	Index int
}

// Each is the Index of the step [*].
const Each = -1

// Steps splits the assertion's path.
func (a Assertion) Steps() ([]Step, error) {
	malformed := fmt.Errorf("%.80q is not a path; write keys with dots between them, and [0] or [*] for an array's items", a.Path)
	var steps []Step
	for i, part := range strings.Split(a.Path, ".") {
		indexes := strings.Split(part, "[")
		switch key := indexes[0]; {
		case strings.Contains(key, "]"), key == "" && (i > 0 || part == ""):
			return nil, malformed
		case key != "":
			steps = append(steps, Step{Key: key})
		}
		for _, index := range indexes[1:] {
			step := Step{Index: Each}
			if index != "*]" {
				if _, err := fmt.Sscanf(index, "%d]", &step.Index); err != nil || step.Index < 0 || index != fmt.Sprint(step.Index, "]") {
					return nil, malformed
				}
			}
			steps = append(steps, step)
		}
	}
	return steps, nil
}
