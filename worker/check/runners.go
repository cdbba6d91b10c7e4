package check

import (
	"encoding/json"
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

// Each pattern is anchored, so that most lines are dismissed at their first bytes.
var (
	pytestSummary   = lazy.MustCompile(`^(?:=+ )?(?:no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`)
	jestSummary     = lazy.MustCompile(`^Tests: +(?:\d+ [a-z]+, )*\d+ total$`)
	vitestSummary   = lazy.MustCompile(`^ +Tests  \d+ [a-z ]+(?:\| \d+ [a-z ]+)*\(\d+\)$`)
	mochaSummary    = lazy.MustCompile(`^  \d+ (?:passing \(\w+\)|failing)$`)
	cargoSummary    = lazy.MustCompile(`^test result: \w+\. \d+ passed; \d+ failed;`)
	surefireSummary = lazy.MustCompile(`^(?:\[\w+\] )?Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+)(?:, Flakes: \d+)?$`)
	rspecSummary    = lazy.MustCompile(`^\d+ examples?, \d+ failures?(?:,|$)`)
	minitestSummary = lazy.MustCompile(`^\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips$`)
	batsSummary     = lazy.MustCompile(`^\d+ tests?, \d+ failures?(?:, \d+ skipped)?$`)
	plainSummary    = lazy.MustCompile(`^(?:\w+: +)?\d+ (?:passed|failed)(?:, \d+ (?:passed|failed|skipped))*\.?$`)

	noTests = lazy.MustCompile(`^(?:` +
		`ERROR: (?:file or directory )?not found: ` + // pytest
		`|ImportError: Start directory is not importable: ` + // unittest
		`|No tests found(?:,|$)|(?:Error: )?No test files found|Could not find '.*\.[cm]?[jt]s'$` + // jest, vitest, mocha, node
		`|\[INFO\] No tests to run|\[ERROR\] Failed to execute goal .*No tests (?:were executed|matching pattern)` +
		`|> No tests found for given includes` + // Gradle
		`|error: no test target named` + // cargo
		`|go: warning: .* matched no packages$)`)
	unreliable = lazy.MustCompile(`^(?:` +
		`panic: |error: could not compile|\[ERROR\] COMPILATION ERROR` +
		`|SUBFAIL|ERROR: (?:setUp|tearDown)(?:Class|Module) ` + // pytest and unittest count these as tests, or not at all
		`|  ● Test suite failed to run|⎯+ Failed Suites| +(?:\d+\) )?"(?:before|after) (?:all|each)" hook` +
		`|(?:✖|not ok \d+ -) \S+\.[cm]?[jt]s(?: \(|$)|not ok \d+ (?:(?:setup|teardown)_(?:file|suite) failed|bats-gather-tests)|Bail out!` +
		`|\d+ tests? completed, \d+ failed)`) // Gradle counts only when a test fails
)

func (c *counter) readSummary(line string) {
	switch {
	case unreliable.MatchString(line):
		c.doubt = true
	case noTests.MatchString(line):
		c.runners.add(0)
	case pytestSummary.MatchString(line) && (strings.Contains(line, "no tests ran") || sum(line, "passed", "failed", "skipped", "deselected", "xfailed", "xpassed", "error") > 0):
		c.runners.add(sum(line, "passed", "failed", "xpassed"))
		c.doubt = c.doubt || sum(line, "error") > 0
	case jestSummary.MatchString(line), vitestSummary.MatchString(line), cargoSummary.MatchString(line), mochaSummary.MatchString(line):
		c.runners.add(sum(line, "passed", "failed", "passing", "failing"))
	case minitestSummary.MatchString(line), batsSummary.MatchString(line):
		c.runners.add(sum(line, "run", "test") - sum(line, "skip", "skipped"))
	case rspecSummary.MatchString(line):
		c.runners.add(sum(line, "example") - sum(line, "pending"))
		c.doubt = c.doubt || sum(line, "error") > 0 && !c.noSpec
	case strings.HasPrefix(line, "  cannot load such file -- ") && strings.HasSuffix(line, "_spec.rb"):
		c.noSpec = true
	case strings.HasSuffix(line, " T E S T S"):
		c.surefire = true
	case c.surefire && surefireSummary.MatchString(line):
		m := surefireSummary.FindStringSubmatch(line)
		c.runners.add(atoi(m[1]) - atoi(m[2]))
	case plainSummary.MatchString(line):
		c.plain.add(sum(line, "passed", "failed"))
	}
}

// goTest is what `go test` has said of the packages that have not yet ended.
type goTest struct {
	// verbose counts top-level tests by package. Without -json the key is empty.
	verbose map[string]int
	// missing is set when a package failed because it does not exist.
	missing bool
}

var (
	goVerdict = lazy.MustCompile(`^(?:\S.*)?--- (?:PASS|FAIL): [^/ ]+ \(`)
	goPackage = lazy.MustCompile(`^(?:ok  |FAIL|\?   )\t\S`)
)

func (c *counter) readGo(line string) {
	var event struct{ Package, Output string }
	if strings.HasPrefix(line, `{"Time":`) && json.Unmarshal([]byte(line), &event) == nil ||
		strings.HasPrefix(line, `{"ImportPath":`) && json.Unmarshal([]byte(line), &event) == nil {
		line = strings.TrimSuffix(event.Output, "\n")
	}
	g := &c.goTest
	tests, verbose := g.verbose[event.Package]
	switch {
	case strings.HasPrefix(line, "=== RUN "):
		if g.verbose == nil {
			g.verbose = map[string]int{}
		}
		g.verbose[event.Package] = tests
	case verbose && strings.Contains(line, "--- ") && goVerdict.MatchString(line):
		g.verbose[event.Package]++
	case strings.HasPrefix(line, "panic: "):
		c.doubt = true
	case strings.HasPrefix(line, "stat ") && strings.HasSuffix(line, ": directory not found"):
		g.missing = true
		c.runners.add(0)
	case goPackage.MatchString(line):
		delete(g.verbose, event.Package)
		switch {
		case strings.HasSuffix(line, "[no test files]"), strings.HasSuffix(line, "[no tests to run]"):
			c.runners.add(0)
		case g.missing && strings.HasSuffix(line, "[setup failed]"):
			g.missing = false
		case line[0] == 'F' && tests == 0:
			c.doubt = true
		case verbose:
			c.runners.add(tests)
		default:
			c.uncounted = true
		}
	}
}

// unittest is the run in hand. It reports a name that it cannot load as a failed test.
type unittest struct {
	unloaded string // such a name, until the error shows that there is no such test
	missing  int
	ran      bool
}

var (
	unittestUnloaded = lazy.MustCompile(`^ERROR: (\S+) \(unittest\.loader\._FailedTest`)
	unittestMissing  = lazy.MustCompile(`^(?:AttributeError: .* has no attribute|ModuleNotFoundError: No module named) '([\w.]+)'`)
	unittestRan      = lazy.MustCompile(`^Ran \d+ tests? in [\d.]+s$`)
	unittestSkipped  = lazy.MustCompile(`(?:skipped|expected failures)=(\d+)`)
)

func (c *counter) readUnittest(line string) {
	u := &c.unittest
	switch {
	case u.ran:
		for _, m := range unittestSkipped.FindAllStringSubmatch(line, -1) {
			c.runners.add(-atoi(m[1]))
		}
		*u = unittest{}
	case unittestUnloaded.MatchString(line):
		c.doubt = c.doubt || u.unloaded != ""
		u.unloaded = unittestUnloaded.FindStringSubmatch(line)[1]
	case u.unloaded != "" && unittestMissing.MatchString(line):
		if name := unittestMissing.FindStringSubmatch(line)[1]; strings.HasSuffix("."+name, "."+u.unloaded) {
			u.unloaded = ""
			u.missing++
		}
	case unittestRan.MatchString(line):
		c.runners.add(sum(line, "test") - u.missing)
		c.doubt = c.doubt || u.unloaded != ""
		u.ran = true
	}
}

// tap is the test points that no summary has yet accounted for.
type tap struct {
	points  int
	planned bool
	// before is what points was when node's own TAP began.
	before int
	// files is how many files with no test in them node has counted as tests.
	files int
}

var (
	tapPlan     = lazy.MustCompile(`^1\.\.\d+(?: #|$)`)
	tapPoint    = lazy.MustCompile(`^(?:not )?ok(?: \d+(?: |$)| - |$)`)
	tapSkipped  = lazy.MustCompile(`(?i) # (?:skip|todo)`)
	nodeFile    = lazy.MustCompile(`^(?:✔|ok \d+ -) \S+\.[cm]?[jt]s(?: \(|$)`)
	nodeSummary = lazy.MustCompile(`^[#ℹ] (pass|fail) +(\d+)$`)
)

func (c *counter) readTAP(line string) {
	t := &c.tap
	if nodeFile.MatchString(line) {
		t.files++
	}
	switch {
	case strings.HasPrefix(line, "TAP version "):
		t.before = t.points
	case tapPlan.MatchString(line):
		t.planned = true
	case tapPoint.MatchString(line) && !tapSkipped.MatchString(line):
		t.points++
	case nodeSummary.MatchString(line):
		c.runners.add(atoi(nodeSummary.FindStringSubmatch(line)[2]) - t.files)
		if t.files = 0; line[0] == '#' {
			t.points = t.before
		}
	}
}
