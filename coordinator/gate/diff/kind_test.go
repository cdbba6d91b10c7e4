package diff

import (
	"slices"
	"strings"
	"testing"
)

func rulesFor(check string, listed ...string) *Rules {
	base := map[string]string{
		"package.json": `{"scripts":{"test":"npm run build && node scripts/suite.js","build":"node build.js","loop":"npm run loop"}}`,
		"Makefile":     "RUN = sh ci/all.sh\napp:\n\tsh gen.sh\ntest: app\n\t@$(RUN)\n",
		"ci/outer.sh":  "cd \"$(dirname \"$0\")/..\"\nsh ci/check_inner.sh\nsh greet.sh\n",
	}
	return NewRules([]string{check}, []string{"qa/**"}, listed, func(file string) []byte { return side(base[file]) })
}

// side reads "" as an absent file.
func side(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}

func TestKindByName(t *testing.T) {
	r := rulesFor("true")
	for want, files := range map[Kind]string{
		Source:   "a.go latest.py src/contest.rs package.json requirements.txt docs/conf.py spec/api.yaml script/test Makefile AUDIT.java",
		Test:     "a_test.go p/testdata/x.md tests/x.py src/a.test.tsx src/test/java/A.java spec/a_spec.rb a.bats qa/x.txt",
		Runner:   "tests/conftest.py pytest.ini web/jest.config.js .rspec spec/spec_helper.rb .config/nextest.toml",
		Docs:     "README.md docs/a/b.png LICENSE",
		Lockfile: "go.sum web/pnpm-lock.yaml",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := r.Kind(file); got != want {
				t.Errorf("%s is %v, want %v", file, got, want)
			}
		}
	}
}

func TestKindByCommand(t *testing.T) {
	for _, c := range []struct {
		check, file string
		want        Kind
	}{
		{"sh run.sh", "run.sh", Script},
		{"sh run.sh | tee log", "run.sh", Script},
		{`cd web && env A=1 timeout 5 bash -ec './go.sh x'`, "web/go.sh", Script},
		{"(cd web && true); sh run.sh", "run.sh", Script},
		{"uv run --with rich python tools/x.py", "tools/x.py", Script},
		{"bundle exec ruby -I lib x.rb", "x.rb", Script},
		{"bin/ci", "bin/ci", Script},
		{"npm test", "scripts/suite.js", Script},
		{"npm test", "build.js", Source},
		{"npm run loop", "build.js", Source},
		{"make test", "Makefile", Script},
		{"make test", "ci/all.sh", Script},
		{"make test", "gen.sh", Source},
		{"sh ci/outer.sh", "ci/check_inner.sh", Script},
		{"sh ci/outer.sh", "greet.sh", Source},
		{`test "$(sh greet.sh)" = hi`, "greet.sh", Source},
		{"./app | grep -q hi", "app", Source},
		{"./app; test $? -eq 2", "app", Source},
		{"! ./app", "app", Source},
		{`. ./lib.sh && [ "$(f)" = 2 ]`, "lib.sh", Source},
		{`source lib.sh; [[ $v == 2 ]]`, "lib.sh", Source},
		{`. ./env.sh && pytest`, "env.sh", Script},
		{`. ./check.sh && test "$ok" = 1`, "check.sh", Script},
		{"sh check.sh | grep -q ok", "check.sh", Script},
		{"sh checkout.sh | grep -q ok", "checkout.sh", Source},
		{"sh listed.sh", "listed.sh", Source},
		{"sh verify.sh", "verify.sh", Script},
		{"./app | diff - out.txt", "out.txt", Test},
		{"diff out.txt <(./app)", "out.txt", Test},
		{"grep -q hi out.txt", "out.txt", Source},
		{"sh 'unclosed", "unclosed", Source},
	} {
		if got := rulesFor(c.check, "listed.sh", "verify.sh").Kind(c.file); got != c.want {
			t.Errorf("under %q, %s is %v, want %v", c.check, c.file, got, c.want)
		}
	}
}

func TestNamed(t *testing.T) {
	for _, c := range []struct{ command, run, inspected string }{
		{"python3 -m pytest -k a/b tests/test_a.py::test_x", "tests/test_a.py", ""},
		{"go test -run A/b ./... ./pkg/...", "pkg", ""},
		{"cd web && npx vitest run src/a.test.ts", "web/src/a.test.ts", ""},
		{"bundle exec rspec spec/a_spec.rb:12", "spec/a_spec.rb", ""},
		{"grep -q a/b README.md && test -f x.txt && wc -l < y && [[ -s z ]]", "", "README.md x.txt y z"},
		{"test -x a.sh && ./a.sh", "a.sh", ""},
		{`sh "$X" && cat /etc/hosts ../up && cargo test a::b`, "", ""},
	} {
		run, inspected := Named(c.command)
		if !slices.Equal(run, strings.Fields(c.run)) || !slices.Equal(inspected, strings.Fields(c.inspected)) {
			t.Errorf("%q runs %q and inspects %q", c.command, run, inspected)
		}
	}
}

func TestProtected(t *testing.T) {
	for want, files := range map[bool]string{
		true:  ".github/workflows/ci.yml TowPath.toml .Claude/settings.json .claude a/CLAUDE.md AGENTS.md .mcp.json .husky/pre-commit Jenkinsfile",
		false: "src/hooks/use.ts .github/ISSUE_TEMPLATE/a.md agents.go .gitignore docs/towpath.md example/towpath.toml",
	} {
		for file := range strings.FieldsSeq(files) {
			if Protected(file) != want {
				t.Errorf("Protected(%s) is not %v", file, want)
			}
		}
	}
}
