package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/internal/task"
)

// judge reports whether an assertion holds of a document, and what is at its path.
func judge(a task.Assertion, document value) (holds bool, found string, err error) {
	steps, err := a.Steps()
	if err != nil {
		return false, "", err
	}
	var want value
	if a.Value != "" {
		if want, err = decode([]byte(a.Value)); err != nil {
			return false, "", err
		}
	}
	values, whole := follow(document, steps)
	many := slices.Contains(steps, task.Step{Index: task.Each})
	var all value = values
	if !many && whole {
		all = values[0]
	}
	shown, err := json.Marshal(all)
	switch found = fmt.Sprintf("%s is %.400s", a.Path, shown); {
	case !whole && len(values) == 0:
		found = a.Path + " is missing"
	case !whole:
		found += ", and is missing from other items"
	}
	switch a.Op {
	case task.Contains:
		return (whole || many) && contains(all, want), found, err
	case task.NotContains:
		return !contains(all, want), found, err
	case task.NotEquals:
		return !contains(values, want), found, err
	case task.LenEq:
		return whole && satisfies(length(all), task.Equals, want), found, err
	case task.LenGTE:
		return whole && satisfies(length(all), task.GTE, want), found, err
	}
	return whole && len(values) > 0 && !slices.ContainsFunc(values, func(v value) bool { return !satisfies(v, a.Op, want) }), found, err
}

// follow returns the values at a path, and whether every branch of it led to one.
func follow(document value, steps []task.Step) (values []value, whole bool) {
	values, whole = []value{document}, true
	for _, step := range steps {
		next := []value{}
		for _, v := range values {
			object, _ := v.(map[string]value)
			array, isArray := v.([]value)
			switch member, isMember := object[step.Key]; {
			case step.Key != "" && isMember:
				next = append(next, member)
			case step.Key != "" || !isArray || step.Index >= len(array):
				whole = false
			case step.Index == task.Each:
				next = append(next, array...)
			default:
				next = append(next, array[step.Index])
			}
		}
		values = next
	}
	return values, whole
}

func satisfies(v value, op task.Op, want value) bool {
	switch op {
	case task.Exists:
		return true
	case task.NotNull:
		return v != nil
	case task.Equals:
		return equal(v, want)
	}
	x, y := number(v), number(want)
	if x == nil || y == nil {
		return false
	}
	order := x.Cmp(y)
	return op == task.GT && order > 0 || op == task.GTE && order >= 0 || op == task.LT && order < 0 || op == task.LTE && order <= 0
}

func equal(a, b value) bool {
	switch a := a.(type) {
	case []value:
		b, ok := b.([]value)
		return ok && slices.EqualFunc(a, b, equal)
	case map[string]value:
		b, ok := b.(map[string]value)
		return ok && maps.EqualFunc(a, b, equal)
	}
	if x, y := number(a), number(b); x != nil && y != nil {
		return x.Cmp(y) == 0
	}
	return a == b
}

func contains(v, want value) bool {
	switch v := v.(type) {
	case []value:
		return slices.ContainsFunc(v, func(item value) bool { return equal(item, want) })
	case string:
		part, ok := want.(string)
		return ok && strings.Contains(v, part)
	}
	return equal(v, want)
}

// length is nil for a value that has none.
func length(v value) value {
	var n int
	switch v := v.(type) {
	case []value:
		n = len(v)
	case map[string]value:
		n = len(v)
	case string:
		n = utf8.RuneCountInString(v)
	default:
		return nil
	}
	return json.Number(strconv.Itoa(n))
}

// modest bounds a number's digits and exponent, and so the work of comparing it.
var modest = lazy.MustCompile(`^[-.\d]{1,400}([eE][-+]?0*\d{1,3})?$`).MatchString

// number is nil for a value that is not one.
func number(v value) *big.Rat {
	text, ok := v.(json.Number)
	if !ok || !modest(string(text)) {
		return nil
	}
	n, _ := new(big.Rat).SetString(string(text))
	return n
}
