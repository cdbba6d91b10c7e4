package survey_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/towpath/towpath/coordinator/backlog"
	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/survey"
)

type files map[string]string

func (fs files) write(t *testing.T, root string) {
	t.Helper()
	for name, text := range fs {
		name = filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func shell(root, command string) error {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = root
	return cmd.Run()
}

func repository(t *testing.T, tracked files) string {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	root := t.TempDir()
	tracked.write(t, root)
	if err := shell(root, "git init -q && git add -f ."); err != nil {
		t.Fatal(err)
	}
	return root
}

func installed(programs ...string) func(string) (string, error) {
	return func(name string) (string, error) {
		if !slices.Contains(programs, name) {
			return "", exec.ErrNotFound
		}
		return name, nil
	}
}

func load(t *testing.T, root string, text string) config.Config {
	t.Helper()
	files{config.FileName: text}.write(t, root)
	c, err := config.Load(root)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return c
}

func TestToolchainsReachTheConfiguration(t *testing.T) {
	const tested = `{"scripts": {"test": "jest"}}`
	for _, c := range []struct {
		files         files
		setup, checks string
	}{
		{files{}, "", ""},
		{files{"go.mod": "", "Cargo.toml": ""}, "", "go test ./...; cargo test"},
		{files{"package.json": "\ufeff" + tested, "package-lock.json": ""}, "npm ci", "npm test"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}, "dependencies": {"a": "1"}}`}, "npm install --no-package-lock", ""},
		{files{"package.json": tested, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"},
		{files{"package.json": tested, "yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test"},
		{files{"package.json": tested, "yarn.lock": "__metadata:"}, "yarn install --immutable", "yarn test"},
		{files{"package.json": tested, "bun.lock": ""}, "bun install --frozen-lockfile", "bun run test"},
		{files{"uv.lock": "", "pyproject.toml": `dev = ["pytest"]`}, "uv sync --frozen", "uv run --frozen pytest"},
		{files{"poetry.lock": ""}, "poetry install", ""},
		{files{"pytest.ini": ""}, "", "python3 -m pytest"},
		{files{"pom.xml": ""}, "", "mvn -B test"},
		{files{"build.gradle.kts": "", "gradlew": ""}, "", "./gradlew --no-daemon test"},
		{files{"Gemfile": "", ".rspec": ""}, "bundle install", "bundle exec rspec"},
		{files{"go.mod": "", "Makefile": "all:\nlint test: all\n"}, "", "make test"},
		{files{"Makefile": "test := 1\npretest:\n.PHONY: test\n"}, "", ""},
	} {
		root := repository(t, c.files)
		f, err := survey.Project(root, installed())
		got := load(t, root, string(f.TOML()))
		if err != nil || strings.Join(got.Setup, "; ") != c.setup || strings.Join(got.Checks, "; ") != c.checks || len(got.Agents) > 0 {
			t.Errorf("%v: got %+v, %v", c.files, got, err)
		}
	}
}

func TestAgentsAndEnvFiles(t *testing.T) {
	root := repository(t, files{".env.test": "", ".gitignore": ".env\nnode_modules\n", "web/a.js": ""})
	odd := ".env\nchecks = [\"x\"]"
	files{".env": "", odd: "", ".env.example": "", ".env.sample": "", "web/.env.local": "", "node_modules/a/.env": "", ".envs/a": ""}.write(t, root)
	f, err := survey.Project(root, installed("codex"))
	if err != nil || !slices.Equal(f.EnvFiles, []string{".env", odd, "web/.env.local"}) {
		t.Fatalf("got %q, %v", f.EnvFiles, err)
	}
	if c := load(t, root, string(f.TOML())); c.Copy != nil || c.Checks != nil || len(c.Agents) != 1 || c.Agents["codex"].Harness != config.Codex {
		t.Errorf("got %+v", c)
	}
	if c := load(t, root, strings.Replace(string(f.TOML()), "# copy", "copy", 1)); !slices.Equal(c.Copy, f.EnvFiles) {
		t.Errorf("the suggested line copies %q", c.Copy)
	}
}

func TestBrokenManifestIsNamed(t *testing.T) {
	if _, err := survey.Project(repository(t, files{"package.json": "{"}), installed()); err == nil || !strings.Contains(err.Error(), "package.json") {
		t.Errorf("got %v", err)
	}
}

func TestSampleChecksFailBeforeAndPassAfter(t *testing.T) {
	b, err := backlog.Read("sample.md", survey.Findings{}.SampleBacklog())
	if err != nil || len(b.Entries) != 2 || len(b.Warnings) > 0 {
		t.Fatalf("got %+v, %v", b, err)
	}
	root := t.TempDir()
	for i, work := range []string{"# Overview\n\nA shop.\n", "- src: the code\n\nSee overview.md.\n"} {
		e := b.Entries[i]
		checks := strings.Join(e.Checks, " && ")
		if shell(root, checks) == nil {
			t.Errorf("%s passes before the work", e.ID)
		}
		files{e.Files[0]: work}.write(t, root)
		if err := shell(root, checks); err != nil {
			t.Errorf("%s fails after the work: %v", e.ID, err)
		}
	}
}
