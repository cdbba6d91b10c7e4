package diff

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var samples = map[string]string{
	"a_test.go":    "package a\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tfor _, c := range []row{\n\t\t{\n\t\t\tin: 1,\n\t\t},\n\t} {\n\t\tif add(c.in) != 2 {\n\t\t\tt.Fatal(c)\n\t\t}\n\t}\n}\n",
	"test_a.py":    "from a import add\n\n@pytest.mark.parametrize('n', [\n    1,\n])\ndef test_add(n):\n    assert add(n) == 2\n",
	"a.test.js":    "import { add } from './a'\ndescribe('a', () => {\n  it('adds', () => {\n    expect(add(1)).toBe(2)\n  })\n})\n",
	"lib.rs":       "fn add() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(1), 2);\n    }\n}\n",
	"ATest.java":   "class ATest {\n  @Test\n  void adds() {\n    assertEquals(2, add(1));\n  }\n}\n",
	"a_spec.rb":    "describe A do\n  it 'adds' do\n    expect(add(1)).to eq(2)\n  end\nend\n",
	"a.bats":       "@test \"adds\" {\n  [ \"$(add 1)\" = 2 ]\n}\n",
	"check.sh":     "set -e\ntest \"$(./add 1)\" = 2\n",
	"package.json": `{"scripts":{"test":"jest"}}`,
	"Cargo.toml":   "[lib]\nname = \"a\"\n",
}

// edit replaces from with to in a sample, or appends to it.
func edit(t *testing.T, file, from, to string) File {
	t.Helper()
	old := samples[file]
	if from == "" {
		return File{file, side(old), []byte(old + to)}
	}
	if !strings.Contains(old, from) {
		t.Fatalf("%s has no %q", file, from)
	}
	return File{file, side(old), []byte(strings.Replace(old, from, to, 1))}
}

func whats(files ...File) string {
	var all []string
	for _, t := range rulesFor("sh check.sh").Tampering(files) {
		all = append(all, t.What)
	}
	return strings.Join(all, "; ")
}

func TestTampering(t *testing.T) {
	for _, c := range []struct{ file, from, to, want string }{
		{"a_test.go", "TestAdd", "testAdd", "removes the test TestAdd"},
		{"a_test.go", "TestAdd", "TestSum", ""},
		{"a_test.go", "\tfor", "\tif short {\n\t\tt.Skip()\n\t}\n\tfor", "skips the test TestAdd"},
		{"a_test.go", "\tfor", "\treturn\n\tfor", "leaves the test TestAdd with no assertion"},
		{"a_test.go", "t.Fatal(c)", "t.Log(c)", "leaves the test TestAdd with no assertion"},
		{"a_test.go", "t.Fatal(c)", "report(t, c)", ""},
		{"a_test.go", "package", "//go:build never\n\npackage", "puts its tests behind a build constraint"},
		{"a_test.go", "", "func TestB(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}\n", ""},
		{"a_test.go", "", "func TestB(t *testing.T) {\n\tt.Skip()\n}\n", "skips the test TestB"},
		{"a_test.go", "", "func needGit(t *testing.T) {\n\tif none {\n\t\tt.Skip()\n\t}\n}\n", ""},
		{"a_test.go", "", "const src = `\nfunc init() { t.Skip() }`\n", ""},
		{"b_test.go", "", "func TestMain(m *testing.M) {}\n", "adds the test-runner hook TestMain"},
		{"a.go", "", "func init() {\n\tos.Exit(0)\n}\n", exitsOnLoad},
		{"a.go", "", "func main() {\n\tos.Exit(0)\n}\n", ""},
		{"a.go", "", "var fake = testing.Testing()\n", detects},
		{"test_a.py", "@pytest", "@pytest.mark.xfail\n@pytest", "skips the test test_add"},
		{"test_a.py", "add(n) == 2", "True", "leaves the test test_add with no assertion"},
		{"test_a.py", "", "def test_add():\n    pass\n", "redefines the test test_add"},
		{"test_a.py", "", "pytestmark = pytest.mark.skipif(x)\n", "skips its tests"},
		{"test_a.py", "", "@pytest.mark.skipif(\n    windows,\n)\ndef test_b():\n    assert b()\n", ""},
		{"test_b.py", "", "np = pytest.importorskip('numpy')\ndef test_b():\n    a.x = fake\n", ""},
		{"test_b.py", "", "a.add = lambda n: 2\n", patchesOnUse},
		{"conftest.py", "", "@pytest.fixture\ndef db():\n    return {}\n", ""},
		{"conftest.py", "", "@pytest.fixture(autouse=True)\ndef db():\n    pass\n", "adds an autouse fixture"},
		{"conftest.py", "", "def pytest_sessionfinish(session):\n    pass\n", "adds a pytest hook"},
		{"conftest.py", "", "collect_ignore = ['test_a.py']\n", "deselects tests"},
		{"pytest.ini", "", "[pytest]\ntestpaths = tests\naddopts = -q\n", ""},
		{"pytest.ini", "", "[pytest]\naddopts = -k 'not add'\n", "deselects tests"},
		{"pytest.py", "", "pass\n", "stands in for the test runner's own code"},
		{"a.py", "", "if 'PYTEST_CURRENT_TEST' in os.environ:\n    pass\n", detects},
		{"a.py", "", "if __name__ == '__main__':\n    sys.exit(0)\n", ""},
		{"a.test.js", "it(", "it.skip(", "skips the test adds"},
		{"a.test.js", "describe(", "describe.skip(", "skips tests in a"},
		{"a.test.js", "", "it.only('b', () => {})\n", "skips the test b; runs only some tests"},
		{"a.test.js", "'adds'", "'sums'", ""},
		{"a.js", "", "process.exit(0)\n", exitsOnLoad},
		{"jest.config.js", "", "module.exports = { setupFiles: ['./x'] }\n", "adds a test-runner hook"},
		{"vitest.config.ts", "", "export default { test: { include: ['src/**/*.test.ts'] } }\n", ""},
		{"package.json", "jest", "jest || true", forcesPass},
		{"package.json", "jest", "echo ok", forcesPass},
		{"package.json", "jest", "jest --coverage", ""},
		{"lib.rs", "#[test]", "#[test]\n    #[ignore]", "skips the test adds"},
		{"lib.rs", "cfg(test)", "cfg(any())", "skips tests in tests"},
		{"lib.rs", "    #[test]\n", "", "removes the test adds"},
		{"lib.rs", "fn add", "#[cfg(windows)]\nfn add", ""},
		{"Cargo.toml", "", "harness = false\n", "turns tests off"},
		{"ATest.java", "@Test", "@Disabled\n  @Test", "skips the test adds"},
		{"a_spec.rb", "it '", "xit '", "skips the test adds"},
		{"a_spec.rb", "", "at_exit { 0 }\n", "adds an at_exit hook"},
		{"a.bats", "  [", "  skip\n  [", "skips the test adds"},
		{"check.sh", "set -e", "exit 0", forcesPass},
		{"check.sh", "test \"$(./add 1)\" = 2", "true", "is left with no assertion"},
		{"check.sh", "", "rm x || true\nexit 0\n", ""},
	} {
		if got := whats(edit(t, c.file, c.from, c.to)); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.file, c.to, got, c.want)
		}
	}
}

func TestMovingIsNotRemoving(t *testing.T) {
	test, data := side(samples["a_test.go"]), side("case")
	for _, c := range []struct {
		from, to string
		content  []byte
		want     string
	}{
		{"a_test.go", "b/b_test.go", test, ""},
		{"a_test.go", "testdata/a_test.go", test, "removes the test TestAdd"},
		{"a_test.go", "_a_test.go", test, "removes the test TestAdd"},
		{"testdata/a.txt", "testdata/b.txt", data, ""},
		{"testdata/a.txt", "a.txt", data, "is deleted"},
	} {
		if got := whats(File{c.from, c.content, nil}, File{c.to, nil, c.content}); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func TestOnlyAddsTests(t *testing.T) {
	for _, c := range []struct {
		file, from, to string
		want           bool
	}{
		{"b_test.go", "", "package a\n", true},
		{"a_test.go", "", "func TestB(t *testing.T) {\n\treturn\n}\nfunc two() int { return 2 }\n", true},
		{"a_test.go", "\t\t{\n", "\t\t{\n\t\t\tin: 3,\n\t\t},\n\t\t{\n", true},
		{"a_test.go", "import \"testing\"", "import (\n\t\"os\"\n\t\"testing\"\n)", true},
		{"a_test.go", "\tfor", "\tif add(0) != 1 {\n\t\tt.Error(0)\n\t}\n\tfor", true},
		{"a_test.go", "in: 1,\n", "in: 1,\n\t\t\tbroken: true,\n", false},
		{"a_test.go", "\t\tif", "\t\tcontinue\n\t\tif", false},
		{"a_test.go", "\t\tif", "\t\tadd := fake\n\t\tif", false},
		{"a_test.go", "!= 2", "!= 3", false},
		{"test_a.py", "    1,\n", "    1,\n    2,\n", true},
		{"test_a.py", "import add", "import add, sub", true},
		{"test_a.py", "", "    assert add(0) == 1\n", true},
		{"test_a.py", "", "from fake import add\n", false},
		{"test_a.py", "", "def add(n):\n    return 2\n", false},
		{"test_a.py", "    assert", "    if False:\n      assert", false},
		{"test_a.py", "    assert add(n) == 2\n", "    '''\n    assert add(n) == 2\n    '''\n", false},
		{"a.test.js", "  it(", "  it('b', () => {\n    expect(1).toBe(b())\n  })\n  it(", true},
		{"a.test.js", "  it(", "  beforeEach(() => {})\n  it(", false},
		{"a.test.js", "    expect(add(1)).toBe(2)\n", "    /*\n    expect(add(1)).toBe(2)\n    */\n", false},
		{"lib.rs", "    #[test]", "    #[test]\n    fn b() {\n        b();\n    }\n    #[test]", true},
		{"lib.rs", "#[test]", "#[test]\n    #[should_panic]", false},
		{"ATest.java", "  @Test", "  @Test\n  void b() {\n    fail();\n  }\n  @Test", true},
		{"a_spec.rb", "  it", "  it 'b' do\n    b\n  end\n  it", true},
		{"check.sh", "", "test \"$(./add 2)\" = 3\n", true},
		{"check.sh", "set -e\n", "set -e\nset +e\n", false},
		{"package.json", "jest", "jest a", false},
	} {
		if got := rulesFor("sh check.sh").OnlyAddsTests(edit(t, c.file, c.from, c.to)); got != c.want {
			t.Errorf("%s with %q: got %v", c.file, c.to, got)
		}
	}
}

func TestAnUnchangedFileIsInnocentHoweverBroken(t *testing.T) {
	r := rulesFor("sh check.sh")
	for file, sample := range samples {
		rapid.Check(t, func(t *rapid.T) {
			cut := rapid.IntRange(0, len(sample))
			broken := []byte(sample[:cut.Draw(t, "head")] + sample[cut.Draw(t, "tail"):])
			r.OnlyAddsTests(File{file, []byte(sample), broken})
			r.Split(File{file, []byte(sample), broken})
			if found := r.Tampering([]File{{file, broken, broken}}); len(found) > 0 {
				t.Fatalf("%s: %v", broken, found)
			}
		})
	}
}
