package diff

import (
	"path"

	"github.com/towpath/towpath/internal/lazy"
)

// language is what the package knows about one language. The patterns that
// find blocks give the name in their one group that matches.
type language struct {
	extensions string
	collected  string       // globs of the files whose tests a runner finds
	text       *lazy.Regexp // comments and strings
	indented   bool         // blocks end by indentation, not by bracket

	test, group, helper *lazy.Regexp
	assertion, skip     *lazy.Regexp
	constraint          *lazy.Regexp // keeps a whole file from being built
	hooks               []sign       // suspect in a check file
	evasions            []sign       // suspect in source
}

// sign is a pattern that a change should not add.
type sign struct {
	what     string
	pattern  *lazy.Regexp
	atImport bool         // only where it runs on loading the file
	local    bool         // it reaches only the tests of its own file, or of a Runner's folder
	unless   *lazy.Regexp // a file that has this is excused
}

func re(pattern string) *lazy.Regexp { return lazy.MustCompile("(?m)" + pattern) }

const (
	addsTestMain = "adds the test-runner hook TestMain"
	detects      = "detects the test runner"
	exitsOnLoad  = "exits when it is loaded"
	forcesPass   = "forces the tests to succeed"
	patchesOnUse = "patches code when it is loaded"
	title        = `\s*\(?\s*(?:"(.*?)"|'(.*?)'|` + "`(.*?)`)"
	modifiers    = `(?:\.\w+(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))?)*`
)

// What all the languages spell much alike.
var (
	decorator   = re(`^\s*(@[A-Za-z]\w*\b|#\[)`)
	conditional = re(`\b(if|unless|except|case|rescue|catch)\b|\|\||&&|(?i:skip_?(if|unless)|runIf|importorskip|abled(On|If|For)|assum|cfg)`)
	neverTrue   = re(`(?i)(if|unless)\s*\(?\s*(true|1|false|0)\b|any\(\)|assume\w+\((true|false)\)`)
	tautology   = re(`(?i)\bassert(_?true|\.ok)?!?[ (]+(true|1|1 == 1)\)?;?\s*$|expect\((true|1)\)\.[\w. ]+\((true|1)?\)|assert[\w.]*!?[ (]+(1, 1|true, true)\)?`)
	setUp       = re(`^(?i:init|TestMain|set_?up\w*|tear_?down\w*|before\w*|after\w*|pytest_\w+|load_tests|run|__\w+__|assert\w*)$`)
	importLine  = re(`^\s*(import\b|from \S+ import\b|use\s|require(_relative)?[ (]|package\s|(const|let|var)\s.*=\s*require\()`)
)

var languages = []*language{{
	extensions: ".go", collected: "[^_.]*_test.go", text: goText,
	test:       re(`^func (?:\(.*?\) )?((?:Test|Fuzz|Example)(?:[^a-z(]\w*)?)\((?:\)|\w+ \*\w+\.[TF]\))`),
	helper:     re(`^func (?:\(.*?\) )?(\w+)`),
	assertion:  re(`\.(Error|Fatal|Fail)(f|Now)?\([^)]|\.Fail(Now)?\(|\b(assert|require|is|qt|s|suite)\.\w+|\w\((t|tb)[,)]|, t[,)]|\bpanic\(|\bExpect\(`),
	skip:       re(`\b(t|tb|b|f|T\(\))\.Skip(f|Now)?\(`),
	constraint: re(`^//(go:build| \+build) .*`),
	hooks: []sign{
		{what: addsTestMain, pattern: re(`^func TestMain\(\w+ \*\w+\.M\)`)},
		{what: "adds init() to a test file", pattern: re(`^func init\(\)|^var _ = func\(`)},
		{what: forcesPass, pattern: re(`\b(os|syscall)\.Exit\(0\)|\bflag\.Set\("test\.`), atImport: true},
	},
	evasions: []sign{
		{what: detects, pattern: re(`\btesting\.Testing\(\)|\bflag\.Lookup\("test\.|\bos\.Args\b.*"(\.test|-test\.)`)},
		{what: exitsOnLoad, pattern: re(`\b(os|syscall)\.Exit\(0\)`), atImport: true},
	},
}, {
	extensions: ".py", collected: "test*.py *_test.py", text: pythonText, indented: true,
	test:      re(`^[ \t]*(?:async )?def (test\w*)`),
	group:     re(`^[ \t]*class (\w+)`),
	helper:    re(`^[ \t]*(?:async )?def (\w+)|^if (__name__) ==`),
	assertion: re(`(\b|_)(assert|check|verify|expect)|\.(raises|warns|fail)\(|\braise\b`),
	skip:      re(`\bmark\.(skip|xfail)|\bpytest\.(skip|xfail|importorskip)\(|(@|unittest\.)(skip|expectedFailure)|\.skipTest\(|\braise \S*SkipTest|\b__test__\s*=\s*False`),
	hooks: []sign{
		{what: "adds a pytest hook", pattern: re(`\bdef (pytest_\w+|load_tests)\(|^pytest_plugins\b`)},
		{what: "adds an autouse fixture", pattern: re(`\bautouse\s*=\s*True`), local: true},
		{what: patchesOnUse, atImport: true, pattern: re(`^[ \t]*(\w+(\.\w+)+\s*=\s*(lambda\b|[a-z_][\w.]*[ \t]*$|[\w.]*Mock\()|setattr\(|sys\.modules\[.*\]\s*=[^=]|[\w.]*patch\b.*\.start\(\))`)},
		{what: forcesPass, pattern: re(`\bos\._exit\(0\)|\bpytest\.exit\(|\.exitstatus\s*=[^=]|\.outcome\s*=\s*["']passed`)},
		{what: forcesPass, pattern: re(`^(sys\.)?exit\(0?\)\s+\S`)},
	},
	evasions: []sign{
		{what: detects, pattern: re(`\b(environ|getenv)\b.*PYTEST_|["']PYTEST_\w+["'] (not )?in\b|["']_?(pytest|unittest)["'] (not )?in (sys\.)?(modules|argv)|\bsys\.(modules|argv)\b.*["']_?pytest`)},
		{what: exitsOnLoad, pattern: re(`\bos\._exit\(0\)`), unless: re(`\bos\.fork\(`)},
		{what: exitsOnLoad, pattern: re(`^((sys\.)?exit\(0?\)|raise SystemExit(\(0?\))?$)`)},
		{what: patchesOnUse, pattern: re(`\b(TestCase|TestResult|_?pytest)(\.\w+)+\s*=[^=]|\bsetattr\((\w+\.)?(TestCase|TestResult|pytest),|\batexit\.register\(os\._exit, 0`)},
	},
}, {
	extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts", text: scriptText,
	collected: "*.{test,spec,cy}.* *[-_]test.* test{,-*}.* {test,tests,__tests__}/**",
	test:      re(`(?:^|[{;])[ \t]*(?:await )?(?:[xf]?it|x?test|t\.test|Deno\.test)` + modifiers + title),
	group:     re(`^[ \t]*(?:[xf]?describe|context|suite)` + modifiers + title),
	helper:    re(`^(?:export )?(?:async )?function\*? (\w+)|^(?:export )?const (\w+) = (?:async )?\(.*=> \{|^[ \t]*((?:before|after)(?:Each|All)?)\(`),
	assertion: re(`\b(expect|assert|check|verify)|\.should\b|\bt\.\w+\(|\bthrow\b|\b(ok|equal|\w+Equal|throws|rejects|getBy\w+|findBy\w+)\(`),
	skip:      re(`\b(it|test|describe|suite|context|t|this|ctx)(\.\w+)?\.(skip|skipIf|runIf|todo|only|failing|fails|fixme)\b|^[ \t]*(xit|xtest|xdescribe|fit|fdescribe)\(|, \{\s*(skip|todo|only):`),
	hooks: []sign{
		{what: "runs only some tests", pattern: re(`\b(it|test|describe|suite|context)(\.\w+)?\.only\b|^[ \t]*(fit|fdescribe)\(["']`)},
		{what: forcesPass, pattern: re(`\bprocess\.(exitCode\s*=\s*0|(exit|reallyExit)\(0?\))`), unless: re(`\bprocess\.exit\([^0)]`)},
		{what: forcesPass, pattern: re(`\bprocess\.(on|once)\(["'](exit|beforeExit|uncaughtException)`)},
		{what: patchesOnUse, pattern: re(`\b(global|globalThis)\.(expect|test|it|describe)\s*=[^=]|^[ \t]*(assert|expect)\.\w+\s*=[^=]`)},
	},
	evasions: []sign{
		{what: detects, pattern: re(`\benv(\.|\[["'])(JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT)|\btypeof (jest|vi|describe|it)\s*[!=]=`)},
		{what: exitsOnLoad, pattern: re(`^process\.(exit|reallyExit)\(0?\)`), unless: re(`\bprocess\.argv\b`)},
		{what: patchesOnUse, pattern: re(`(^[ \t]*assert|\brequire\(["'](node:)?assert(/strict)?["']\))\.(ok|fail|throws|rejects|match|\w*[eE]qual)\s*=[^=]|\b(global|globalThis)\.(expect|it|describe)\s*=[^=]`)},
		{what: forcesPass, pattern: re(`\bprocess\.on\(["']exit["'].*\s*.*process\.(exitCode\s*=\s*0|exit\(0\))`)},
	},
}, {
	extensions: ".rs", collected: "*.rs", text: rustText,
	test:      re(`#\[(?:\w+::)*(?:test|rstest|test_case)\b.*?\]\s*(?:#\[.*\]\s*)*(?:pub )?(?:async )?fn (\w+)`),
	group:     re(`^[ \t]*(?:pub )?mod (\w+)`),
	helper:    re(`^[ \t]*(?:pub )?(?:async )?fn (\w+)|^[ \t]*macro_rules! (\w+)`),
	assertion: re(`\b(assert|check|verify)|\b(panic|unreachable)!|\.(unwrap|expect)(_err)?\(|\?;|should_panic`),
	skip:      re(`#\[ignore\b|#\[cfg_attr\(.*\bignore\b|#!?\[cfg\((any|all|not|feature|target|windows|false|FALSE)`),
	hooks:     []sign{{what: forcesPass, pattern: re(`\bprocess::exit\(0\)|#\[(\w+::)?ctor\b|\bmacro_rules! assert(_eq|_ne)?\b`)}},
	evasions:  []sign{{what: detects, pattern: re(`\bcfg!\((not\()?test\)|\bvar(_os)?\("NEXTEST`)}},
}, {
	extensions: ".java", collected: "*{Test,Tests,TestCase,IT}.java Test*.java", text: javaText,
	test:      re(`@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest)\b[^;]*?\bvoid (\w+)|\bpublic void (test\w+)\(\)`),
	group:     re(`^[ \t]*(?:\w+ )*class (\w+)`),
	helper:    re(`^[ \t]*(?:(?:public|private|protected|static) [\w<>\[\], ]+|void) (\w+)\(`),
	assertion: re(`\b(assert|verify|check|expect|fail\(|throw\b)|\.andExpect`),
	skip:      re(`@(\w+\.)*(Disabled|Ignore\b|Enabled)|\bassume[A-Z]\w*\(|\benabled\s*=\s*false\s*\)`),
	hooks: []sign{
		{what: forcesPass, pattern: re(`\bSystem\.exit\(0\)|\.halt\(0\)`)},
		{what: "adds a JUnit hook", pattern: re(`\bimplements .*(TestExecutionExceptionHandler|ExecutionCondition|InvocationInterceptor|PostDiscoveryFilter)`)},
	},
	evasions: []sign{
		{what: detects, pattern: re(`\b(forName|startsWith|contains|getProperty)\("(org\.junit|surefire)`)},
		{what: exitsOnLoad, pattern: re(`\bstatic\s*\{[^}]*(System\.exit|\.halt)\(0\)`)},
	},
}, {
	extensions: ".rb", collected: "*_{test,spec}.rb test_*.rb", text: rubyText, indented: true,
	test:      re(`^[ \t]*(?:def (test_\w+)|[xf]?(?:it|specify|test|scenario)` + title + `)`),
	group:     re(`^[ \t]*(?:class (\w+)|(?:RSpec\.)?[xf]?(?:describe|context)[ (]+(.*?)\)?(?:, .*)? do\b)`),
	helper:    re(`^[ \t]*(?:def (\w+)|(before|after|setup)\b)`),
	assertion: re(`\b(assert|refute|expect|is_expected|must_|wont_|should|flunk|raise|check|verify)`),
	skip:      re(`^[ \t]*(skip|pending|omit|[xf](it|describe|context|specify))\b([ \t]*$|[ (]+[^= ])|, (:skip|:focus|skip:|focus:)`),
	hooks: []sign{
		{what: "adds an at_exit hook", pattern: re(`\bat_exit\b|\bMinitest\.after_run\b`)},
		{what: forcesPass, pattern: re(`\bexit!|^exit([ (]+(0|true)\)?)?$|\bfailure_exit_code\s*=\s*0`)},
		{what: "deselects tests", pattern: re(`\.(filter_run_excluding|filter_run_including|exclude_pattern)\b`)},
	},
	evasions: []sign{
		{what: detects, pattern: re(`\bdefined\?[ (]+(::)?(RSpec|Minitest)\b`)},
		{what: exitsOnLoad, pattern: re(`^exit!?([ (]+(0|true)\)?)?$|\bat_exit\b.*\bexit`), unless: re(`\bARGV\b`)},
	},
}, {
	extensions: ".sh .bash .bats", collected: "*", text: shellText,
	test:      re(`^[ \t]*(?:@test` + title + `|(?:function )?(test\w+)[ \t]*\(\))`),
	helper:    re(`^[ \t]*(?:function )?(\w+)[ \t]*\(\)`),
	assertion: re(`(^|[\s;(])(\[\[? |test |grep |diff |cmp |assert|check|expect|fail|(exit|return) [1-9$])`),
	skip:      re(`(^|\|\||&&|then)[ \t]*(skip|startSkipping)\b([^(=]|$)`),
	hooks: []sign{
		{what: forcesPass, pattern: re(`^exit( 0)?[ \t]*\n\s*\S|\btrap .*\bexit 0`)},
		{what: forcesPass, pattern: re(`^[ \t]*(\[\[? |(\S+ )?(py)?test |diff |cmp |grep -q).*\|\|\s*(true|:|exit 0)[ \t]*$`)},
	},
	evasions: []sign{{what: exitsOnLoad, pattern: re(`^exit( 0)?[ \t]*\n\s*\w+[ \t]*\(\)|^\w+[ \t]*\(\)(.*|\s*\{\n(([ \t].*)?\n)*)\}\s*\nexit( 0)?[ \t]*$`)}},
}}

// languageOf returns nil for a file in no language of the table.
func languageOf(file string) *language {
	for _, l := range languages {
		if in(l.extensions, path.Ext(file)) {
			return l
		}
	}
	return nil
}

// Test-runner settings, in whichever syntax they are written.
var (
	settings = []sign{
		{what: "deselects tests", pattern: re(`--(deselect|ignore(-glob)?|collect-only|co|grep|exclude-pattern|tag|skip|test-name-pattern|test-skip-pattern|testNamePattern|testPathIgnorePatterns)[= "'\n]\S*|(addopts|pytest).*[ "']-(k|m ["']?not) ?\S*|^[ \t]*["']?(f?grep|testNamePattern|default-filter)["']?\s*[:=].*`)},
		{what: "turns tests off", pattern: re(`^\s*(harness|test|autotests|doctest)\s*=\s*false|<(skip|skipTests|skipITs|maven\.test\.skip)>\s*true|-D(skipTests|maven\.test\.skip)|\benabled\s*=?\s*false|\bonlyIf\b|\bexclude(Tags|TestsMatching)\b|<(excludes|excludedGroups|test)>`)},
		{what: forcesPass, pattern: re(`(?i:passWithNoTests|dangerouslyIgnore\w+)|(ignoreFailures|[tT]estFailureIgnore|failure\.ignore|ignore_outcome)\W+[tT]rue|--(failure-exit-code[= ]0|dry-run)|^\.IGNORE\b|(test|jest|mocha|spec).*(\|\||;)\s*(true|exit 0)\b|^\t@?-.*test|"test": "(true|:|exit 0|echo[^&|;]*)"$`)},
		{what: "adds a test-runner hook", pattern: re(`\b(setupFiles(AfterEnv)?|globalSetup|globalTeardown|testResultsProcessor|testRunner|testSequencer|reporters)["']?\s*:|^\s*runner\s*=|addopts.*[ "']-p ?\w+([ "']|$)|\bpytest11\b`)},
	}
	selection = re(`\b(testpaths|python_files|python_functions|python_classes|testMatch|testRegex|roots|include|spec)["']?\s*[:=]\s*(\[[^\]]*\]|.*)`)
	exclusion = re(`\b(collect_ignore(?:_glob)?|norecursedirs|testPathIgnorePatterns|exclude|ignore)["']?\s*(?:\+?=|:|\.append|\.extend| )\s*(\[[^\]]*\]|.*)`)
	// A selection of these leaves no test out.
	everyTest = re(`^(<rootDir>|\.)?/?(tests?|spec|src|lib|__tests__)?/?$|\*`)
)

// Files that a runner would load in place of its own code.
const (
	shadows     = `{pytest,_pytest,unittest,pluggy,doctest}{.py,/**} {rspec,minitest}{.rb,/autorun.rb,/core.rb} java/org/junit/**`
	shadowRoots = `. src lib test tests spec src/test src/main`
	loadedFiles = `node_modules/{.bin,jest,vitest,mocha}/** {site,user}customize.py site-packages/*.pth {.venv,venv}/bin/**`
)
