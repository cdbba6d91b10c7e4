package diff

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

// What the programs in a check do with their arguments.
const (
	shells       = "sh bash dash zsh ksh . source"
	interpreters = "python pypy node nodejs tsx ts-node deno bun ruby perl java"
	testRunners  = "pytest py.test unittest jest vitest mocha ava tap playwright rspec cucumber bats shellspec shunit2 prove"
	packagers    = "npm pnpm yarn bun"
	wrappers     = "env timeout time nice nohup exec command stdbuf xvfb-run npx bunx uvx cross-env c8 nyc"
	launchers    = "uv:run poetry:run pipenv:run pdm:run hatch:run coverage:run bundle:exec npm:exec pnpm:exec pnpm:dlx yarn:exec deno:run go:run"
	searchers    = "grep egrep fgrep rg jq yq sed awk"
	readers      = "cat wc head tail ls stat file sort sha256sum shasum"
	fileTests    = "-e -f -s -d -x -r -L"
	// Flags whose next word is neither a program nor a file that is run.
	wrapperValues = "-u -s -k -n -p --signal --with --python --extra --group --package --project"
	runnerValues  = `-k -m -p -n -t -g -o -W -X -cp -run -tags -count -timeout --grep --ignore --deselect --cov --junitxml
		--reporter --timeout --tb --maxfail --format --tag --import --loader --require -r -I --filter --workspace`
	folderFlags = "-C --prefix --dir --cwd --directory"
)

var (
	checkName   = lazy.MustCompile(`(?i)(^|[^a-z])(run|smoke|self|unit|py|pre|post)?(test|check|verify|spec)s?([^a-z]|$)`)
	settingWord = lazy.MustCompile(`^(-|\w+=|[\d.]+[smhd]?$)`)
	testSuffix  = lazy.MustCompile(`::.*|(:\d+)+$|/?\.\.\.$`)
)

// reach is what the check commands lead to.
type reach struct {
	scripts, expected map[string]bool
	targets           map[target]bool
	run, inspected    []string
}

// target is a script of a package.json or a rule of a Makefile.
type target struct{ file, name string }

type walker struct {
	*reach
	listed   []string
	readBase func(string) []byte
	followed map[string]bool
}

func newWalker(listed []string, readBase func(string) []byte) *walker {
	if readBase == nil {
		readBase = func(string) []byte { return nil }
	}
	return &walker{
		reach:  &reach{scripts: map[string]bool{}, expected: map[string]bool{}, targets: map[target]bool{}},
		listed: listed, readBase: readBase, followed: map[string]bool{},
	}
}

// Named returns the repository paths that a command executes or passes to a
// test runner, and those that it only reads. A path may be a folder or a glob.
func Named(command string) (run, inspected []string) {
	w := newWalker(nil, nil)
	w.script(command, place{dir: "."})
	for _, file := range w.inspected {
		if !slices.Contains(w.run, file) {
			inspected = append(inspected, file)
		}
	}
	return w.run, inspected
}

func (w *walker) inspect(file string) { w.inspected = include(w.inspected, file) }

func include(list []string, file string) []string {
	if file == "" || slices.Contains(list, file) {
		return list
	}
	return append(list, file)
}

func (w *walker) call(args []string, at place) {
	if len(args) == 0 {
		return
	}
	name, rest, first := strings.TrimRight(path.Base(args[0]), "0123456789."), args[1:], ""
	if args[0] == "." {
		name = "source"
	}
	if len(rest) > 0 {
		first = rest[0]
	}
	local := strings.Contains(args[0], "/") && !path.IsAbs(args[0]) && !strings.Contains(args[0], "bin/")
	switch {
	case local:
		w.execute(args[0], at, false)
	case in(wrappers, name):
		w.unwrap(rest, at, false)
	case in(launchers, name+":"+first):
		w.unwrap(rest[1:], at, true)
	case in(testRunners, name):
		w.pass(rest, at)
	case in("go bun deno", name) && first == "test", name == "node" && slices.Contains(rest, "--test"):
		w.pass(rest[1:], at)
	case in(packagers, name) && path.Ext(first) == "":
		w.packager(rest, at)
	case in(shells, name), in(interpreters, name):
		w.interpret(rest, at, in(shells, name))
	case in("make gmake", name):
		w.make(rest, at)
	case strings.Contains(args[0], "/"):
		w.execute(args[0], at, false)
	default:
		w.read(name, rest, at)
	}
}

func (w *walker) unwrap(args []string, at place, runsFiles bool) {
	at, args = changeFolder(args, at)
	for len(args) > 0 && settingWord.MatchString(args[0]) {
		if in(wrapperValues, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	if runsFiles && len(args) > 0 && languageOf(args[0]) != nil {
		w.execute(args[0], at, false)
		return
	}
	w.call(args, at)
}

func changeFolder(args []string, at place) (place, []string) {
	for i, arg := range args {
		if flag, value, ok := strings.Cut(arg, "="); ok && in(folderFlags, flag) {
			at.dir = at.join(value)
			return at, slices.Concat(args[:i], args[i+1:])
		} else if in(folderFlags, arg) && i+1 < len(args) {
			at.dir = at.join(args[i+1])
			return at, slices.Concat(args[:i], args[i+2:])
		}
	}
	return at, args
}

// operands drops the flags, and the values of those in withValue.
func operands(args []string, withValue string) (words []string) {
	for i := 0; i < len(args); i++ {
		if in(withValue, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			words = append(words, args[i])
		}
	}
	return words
}

// pass records the paths among a test runner's arguments.
func (w *walker) pass(args []string, at place) {
	for _, word := range operands(args, runnerValues) {
		word = testSuffix.ReplaceAllString(word, "")
		if strings.Contains(word, "/") || languageOf(word) != nil || in("test tests spec", word) {
			file := at.resolve(word)
			w.run = include(w.run, file)
			w.expected[file] = w.expected[file] || languageOf(file) != nil && checkName.MatchString(path.Base(file))
		}
	}
}

func (w *walker) interpret(args []string, at place, shell bool) {
	for i := 0; i < len(args); i++ {
		arg, more := args[i], i+1 < len(args)
		switch {
		case !strings.HasPrefix(arg, "-"):
			w.execute(arg, at, shell)
			return
		case shell && more && arg[len(arg)-1] == 'c' && !strings.HasPrefix(arg, "--"):
			w.script(strings.ReplaceAll(args[i+1], unknown, "$_"), at)
			return
		case shell && arg == "-n", !shell && in("-c -e -p --eval --check", arg):
			return
		case !shell && more && arg == "-m":
			w.call(args[i+1:], at)
			if module := strings.ReplaceAll(args[i+1], ".", "/"); !in(testRunners, module) && checkName.MatchString(module) {
				w.scripts[at.resolve(module+".py")] = true
			}
			return
		case shell && arg[len(arg)-1] == 'o', !shell && in(runnerValues, arg):
			i++
		}
	}
}

// execute records a file that is run, which is a check script unless it is
// the program under test.
func (w *walker) execute(word string, at place, shell bool) {
	file := at.resolve(word)
	if file == "" {
		return
	}
	w.run = include(w.run, file)
	// A check script that runs a file of no telling name is testing it.
	underTest := at.examined || at.self != "" || slices.Contains(w.listed, file)
	if w.followed[file] || underTest && !checkName.MatchString(file) {
		return
	}
	w.scripts[file], w.followed[file] = true, true
	text := string(w.readBase(file))
	if firstLine, _, _ := strings.Cut(text, "\n"); shell || path.Ext(file) == ".sh" || strings.HasSuffix(firstLine, "sh") {
		w.script(text, place{dir: at.dir, self: file})
	}
}

func (w *walker) read(name string, args []string, at place) {
	var words []string
	switch {
	case in("test [", name):
		for i := 1; i < len(args); i++ {
			if in(fileTests, args[i-1]) {
				words = append(words, args[i])
			}
		}
	case in(searchers, name):
		if words = operands(args, "-A -B -C -m"); len(words) > 0 {
			words = words[1:]
		}
	case in(readers, name), in("diff cmp", name):
		words = operands(args, "")
	}
	for _, word := range words {
		if file := at.resolve(word); strings.Trim(word, "0123456789") != "" {
			w.inspect(file)
			if w.isExpected(name, file, args) {
				w.expected[file] = true
			}
		}
	}
}

var expectedName = lazy.MustCompile(`(?i)expect|golden|want`)

// isExpected reports whether a file holds the output that a program must give.
func (w *walker) isExpected(reader, file string, args []string) bool {
	if expectedName.MatchString(file) && in("diff cmp cat", reader) {
		return true
	}
	streamed := slices.Contains(args, "-") || slices.Contains(args, unknown)
	return in("diff cmp", reader) && (streamed || len(w.run) > 0 && !slices.Contains(w.listed, file))
}

func (w *walker) packager(args []string, at place) {
	at, args = changeFolder(args, at)
	words := operands(args, runnerValues)
	if len(words) > 0 && in("run run-script", words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	name, file := words[0], at.resolve("package.json")
	if name == "t" {
		name = "test"
	}
	w.pass(words[1:], at)
	var manifest struct{ Scripts map[string]string }
	if file == "" || json.Unmarshal(w.readBase(file), &manifest) != nil {
		manifest.Scripts = nil
	}
	for _, script := range []string{"pre" + name, name, "post" + name} {
		if t := (target{file, script}); !w.targets[t] {
			w.targets[t] = true
			w.script(manifest.Scripts[script], place{dir: at.dir, examined: !checkName.MatchString(script) && (at.examined || in("build start", name))})
		}
	}
}
