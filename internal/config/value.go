package config

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/internal/task"
)

const nameRule = "up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit"

var (
	validName   = lazy.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`).MatchString
	validEnv    = lazy.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`).MatchString
	unfitForRef = lazy.MustCompile(`^$|^[-/.]|[/.]$|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//`).MatchString
)

func (s setting) text() (string, error) {
	text, ok := s.value.(string)
	if !ok || strings.ContainsRune(text, 0) {
		return "", s.want("text in quotes")
	}
	return text, nil
}

func (s setting) name() (string, error) {
	name, _ := s.value.(string)
	if !validName(name) {
		return "", s.want("a name of " + nameRule)
	}
	return name, nil
}

func (s setting) branch() (string, error) {
	name, _ := s.value.(string)
	if unfitForRef(name) {
		return "", s.want(`the name of a branch, such as "main"`)
	}
	return name, nil
}

func (s setting) template() (string, error) {
	text, err := s.text()
	rest := strings.NewReplacer("{id}", "x", "{title}", "x", "{type}", "x", "{intent}", "x").Replace(text)
	if err != nil || strings.TrimSpace(text) == "" || strings.ContainsAny(rest, "{}") {
		return "", s.want(`a template such as "{id}: {title}", which may also use {type} and {intent}`)
	}
	return text, nil
}

func (s setting) harness() (Harness, error) {
	name, _ := s.value.(string)
	if known := append(BuiltIn(), string(Command)); !slices.Contains(known, name) {
		return "", s.want("one of " + strings.Join(known, ", "))
	}
	return Harness(name), nil
}

func (s setting) boolean() (bool, error) {
	b, ok := s.value.(bool)
	if !ok {
		return false, s.want("true or false, without quotes")
	}
	return b, nil
}

func (s setting) integer(high int64) (int, error) {
	n, ok := s.value.(int64)
	if !ok || n < 1 || n > high {
		return 0, s.want(fmt.Sprintf("a whole number from 1 to %d, without quotes", high))
	}
	return int(n), nil
}

func (s setting) score() (task.Score, error) {
	n, err := s.integer(int64(task.MaxScore))
	return task.Score(n), err
}

func (s setting) fraction() (float64, error) {
	f, ok := s.value.(float64)
	if n, whole := s.value.(int64); whole {
		f, ok = float64(n), true
	}
	if ok && f >= 0 && f <= 1 {
		return f, nil
	}
	return 0, s.want("a number from 0 to 1, such as 0.5")
}

// maxDuration leaves room to multiply a duration without overflow.
const maxDuration = 365 * 24 * time.Hour

func (s setting) duration() (time.Duration, error) {
	text, _ := s.value.(string)
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 || d > maxDuration {
		return 0, s.want(`a positive duration of at most a year, with a unit, such as "90s", "20m" or "1h30m"`)
	}
	return d, nil
}

func (s setting) list(example string) ([]string, error) {
	values, ok := s.value.([]any)
	var list []string
	for _, v := range values {
		text, isText := v.(string)
		ok = ok && isText && !strings.ContainsRune(text, 0)
		list = append(list, text)
	}
	if !ok {
		return nil, s.want("a list of quoted texts, such as " + example)
	}
	return list, nil
}

// commands refuses a blank command, which as a check could never fail.
func (s setting) commands() ([]string, error) {
	list, err := s.list(`["make test"]`)
	if slices.ContainsFunc(list, func(c string) bool { return strings.TrimSpace(c) == "" }) {
		return nil, s.errorf("%s holds an empty command; remove it", s.path)
	}
	return list, err
}

func (s setting) globs() ([]string, error) {
	list, err := s.list(`["config/*.json"]`)
	for i, glob := range list {
		list[i] = path.Clean(glob)
		// The default file system of macOS ignores letter case.
		inGit := slices.Contains(strings.Split(strings.ToLower(list[i]), "/"), ".git")
		if !filepath.IsLocal(glob) || list[i] == "." || strings.HasPrefix(glob, "~/") || inGit {
			return nil, s.errorf("%s holds %q; give a path inside the repository and outside .git, relative to the root", s.path, glob)
		}
		if !doublestar.ValidatePattern(list[i]) {
			return nil, s.errorf("%s holds %q, which is not a valid glob; close each [ and {", s.path, glob)
		}
	}
	return list, err
}

// env adds the table's variables to those of a weaker file.
func (s setting) env(env map[string]string) (map[string]string, error) {
	if env == nil {
		env = map[string]string{}
	}
	return env, s.each(func(v setting) (err error) {
		if !validEnv(v.key) {
			return v.errorf("%q cannot name a variable; use letters, digits and underscores, not starting with a digit", v.key)
		}
		env[v.key], err = v.text()
		return err
	})
}
