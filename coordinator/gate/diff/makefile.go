package diff

import (
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

// makeRule is a rule with its recipe, an assignment, or any other line of a Makefile.
type makeRule struct {
	text                   string
	targets, needs, recipe []string
	variable, value        string
}

var (
	makeLine       = lazy.MustCompile(`(?:\\\n|[^\n])*\n?`)
	makeAssignment = lazy.MustCompile(`(?s)^(?:(?:export|override)\s+)*([\w.]+)\s*[:?+!]*=\s*(.*)`)
	makeHead       = lazy.MustCompile(`^([^\s#:][^#:]*)::?([^;#]*)(?:;(.*))?`)
	makeVariable   = lazy.MustCompile(`\$[({][\w.]+[)}]`)
	// Lines that change how every recipe runs.
	makeGlobal = lazy.MustCompile(`^(\.IGNORE|\.ONESHELL|\.SHELLFLAGS|\.DEFAULT|SHELL\b|MAKEFLAGS|export\b|-?include\b|if|else\b|endif\b|define\b|endef\b|\$\(|%\s*:)`)
)

func makeRules(text string) (rules []makeRule) {
	for _, line := range makeLine.FindAllString(text, -1) {
		last := len(rules) - 1
		if bare := strings.TrimSpace(line); last >= 0 && (bare == "" || line[0] == '\t' || bare[0] == '#') {
			rules[last].text += line
			rules[last].recipe = append(rules[last].recipe, line)
		} else if m := makeAssignment.FindStringSubmatch(line); m != nil {
			rules = append(rules, makeRule{text: line, variable: m[1], value: strings.TrimSpace(m[2])})
		} else if m := makeHead.FindStringSubmatch(line); m != nil {
			rules = append(rules, makeRule{text: line, targets: strings.Fields(m[1]), needs: strings.Fields(m[2]), recipe: m[3:]})
		} else {
			rules = append(rules, makeRule{text: line})
		}
	}
	return rules
}

// makeValue expands one use of a variable, one level deep.
func makeValue(rules []makeRule, use string) string {
	name := use[2 : len(use)-1]
	if name == "MAKE" {
		return "make"
	}
	if i := slices.IndexFunc(rules, func(r makeRule) bool { return r.variable == name }); i >= 0 {
		return rules[i].value
	}
	return "${" + name + "}"
}

// makeParts counts as check parts the rules that a check runs, the variables
// that their recipes use, and whatever changes how all recipes run.
func (r *Rules) makeParts(file, text string) (parts []part) {
	rules := makeRules(text)
	checks := func(rule makeRule) bool {
		return slices.ContainsFunc(rule.targets, func(t string) bool { return r.reach.targets[target{file, t}] })
	}
	used := map[string]bool{}
	for known := -1; known < len(used); {
		known = len(used)
		for _, rule := range rules {
			if checks(rule) || used[rule.variable] {
				for _, use := range makeVariable.FindAllString(rule.value+strings.Join(rule.recipe, ""), -1) {
					used[use[2:len(use)-1]] = true
				}
			}
		}
	}
	for _, rule := range rules {
		check := checks(rule) || used[rule.variable] || makeGlobal.MatchString(rule.text)
		parts = append(parts, part{key: rule.variable + strings.Join(rule.targets, " "), text: rule.text, check: check})
	}
	return parts
}

func (w *walker) make(args []string, at place) {
	at, args = changeFolder(args, at)
	names := []string{"Makefile", "makefile", "GNUmakefile"}
	if i := slices.Index(args, "-f"); i >= 0 && i+1 < len(args) {
		names = args[i+1 : i+2]
	}
	goals := slices.DeleteFunc(operands(args, "-f"), settingWord.MatchString)
	for _, name := range names {
		if file := at.resolve(name); file != "" {
			w.scripts[file] = true
			w.makeGoals(file, makeRules(string(w.readBase(file))), goals, at)
		}
	}
}

// makeGoals follows goals and those of their prerequisites that check rather than build.
func (w *walker) makeGoals(file string, rules []makeRule, goals []string, at place) {
	if len(goals) == 0 {
		if i := slices.IndexFunc(rules, func(r makeRule) bool { return len(r.targets) > 0 && r.targets[0][0] != '.' }); i >= 0 {
			goals = rules[i].targets[:1]
		}
	}
	for _, goal := range goals {
		if w.targets[target{file, goal}] {
			continue
		}
		w.targets[target{file, goal}] = true
		for _, rule := range rules {
			if !slices.Contains(rule.targets, goal) {
				continue
			}
			for _, line := range rule.recipe {
				line = makeVariable.ReplaceAllStringFunc(strings.TrimLeft(line, "\t @-+"), func(use string) string {
					return makeValue(rules, use)
				})
				w.script(strings.ReplaceAll(line, "$$", "$"), at)
			}
			for _, need := range rule.needs {
				if checkName.MatchString(need) {
					w.makeGoals(file, rules, []string{need}, at)
				}
			}
		}
	}
}
