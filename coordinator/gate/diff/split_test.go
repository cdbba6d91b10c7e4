package diff

import (
	"bytes"
	"strings"
	"testing"
)

// Each layout has one place for code and one for checks.
func TestSplitMixedFiles(t *testing.T) {
	r := rulesFor("make test")
	for _, c := range []struct{ file, layout, code, check string }{
		{"package.json", `{"dependencies":{CODE"z":"1"},"scripts":{CHECK"z":"a && b"}}`, `"a":"1",`, `"test":"jest",`},
		{"pyproject.toml", "[project]\nCODE[tool.ruff]\nCHECK", "dependencies = [\n  \"pytest\",\n]\n", "[tool.pytest.ini_options]\naddopts = \"-q\"\n"},
		{"setup.cfg", "[options]\nCODECHECK", "install_requires = a\n", "[tool:pytest]\naddopts = -q\n"},
		{"Cargo.toml", "[lib]\nCHECK[dev-dependencies]\nCODE", "test = \"1\"\n", "doctest = false\n"},
		{"pom.xml", "<project>\nCODE<properties>\nCHECK</properties>\n</project>\n", "<dependency>junit</dependency>\n", "<skipTests>true</skipTests>\n"},
		{"build.gradle", "dependencies {\nCODE}\nCHECK", "  testImplementation 'a'\n", "test {\n  exclude '}'\n}\n"},
		{"Makefile", "app:\n\tcc a.c\nCODEtest: app\n\t./t\nCHECK", "\tstrip app\n", "\t./u\n"},
		{"src/lib.rs", "fn a<'x>() {}\nCODE#[cfg(test)]\nmod tests {\nCHECK}\n", "fn b() {}\n", "    #[test]\n    fn t() { f(\"}\", '{'); }\n"},
		{"src/free.rs", "fn a() {}\nCODECHECK", "fn b() {}\n", "/// Doc.\n#[test]\nfn t() -> Result<(), E> {\n    a()\n}\n"},
		{"src/first.rs", "fn a() {}\nCODECHECK", "fn b() {}\n", "#[cfg(test)]\nmod tests {\n}\n"},
	} {
		t.Run(c.file, func(t *testing.T) {
			version := func(code, check string) []byte {
				return []byte(strings.NewReplacer("CODE", code, "CHECK", check).Replace(c.layout))
			}
			old, code, check := version("", ""), version(c.code, ""), version("", c.check)
			if a, b := r.Split(File{c.file, old, code}); !bytes.Equal(a, old) || !bytes.Equal(b, code) {
				t.Errorf("a change of code gives\n%s\nand\n%s", a, b)
			}
			if a, b := r.Split(File{c.file, old, check}); !bytes.Equal(a, check) || !bytes.Equal(b, old) {
				t.Errorf("a change of checks gives\n%s\nand\n%s", a, b)
			}
			a, b := r.Split(File{c.file, old, version(c.code, c.check)})
			if squeeze(string(a)) != squeeze(string(check)) || squeeze(string(b)) != squeeze(string(code)) {
				t.Errorf("a change of both gives\n%s\nand\n%s", a, b)
			}
		})
	}
}

func TestSplitWholeFiles(t *testing.T) {
	for _, c := range []struct{ file, old, now, checksOnly, codeOnly string }{
		{"a_test.go", "", "new", "new", ""},
		{"a.go", "old", "", "old", ""},
		{"a.rs", "", "fn a() {}", "", "fn a() {}"},
		{"package.json", "{}", "{", "{}", "{}"},
		{"Cargo.toml", "a = 1", "[", "a = 1", "a = 1"},
	} {
		a, b := rulesFor("true").Split(File{c.file, side(c.old), side(c.now)})
		if string(a) != c.checksOnly || string(b) != c.codeOnly || (a == nil) != (c.checksOnly == "") || (b == nil) != (c.codeOnly == "") {
			t.Errorf("%s gives %q and %q", c.file, a, b)
		}
	}
}
