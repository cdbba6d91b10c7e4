package survey

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/towpath/towpath/internal/lazy"
)

// Each toolchain returns the command that prepares a checkout and the one that
// tests it. Set-up leaves lockfiles alone, or every task's diff would hold them.

func (p *project) golang() (setup, check string) {
	if p.has("go.mod") {
		check = "go test ./..."
	}
	return "", check
}

func (p *project) node() (setup, check string) {
	if !p.has("package.json") {
		return "", ""
	}
	var manifest struct {
		Scripts                       struct{ Test string }
		Dependencies, DevDependencies map[string]json.RawMessage
	}
	if err := json.Unmarshal(p.read("package.json"), &manifest); err != nil && p.err == nil {
		p.err = fmt.Errorf("package.json in %s: %w; correct it and try again", p.root, err)
	}
	check = "npm test"
	switch {
	case p.has("pnpm-lock.yaml"):
		setup, check = "pnpm install --frozen-lockfile", "pnpm test"
	case p.has("bun.lock", "bun.lockb"):
		setup, check = "bun install --frozen-lockfile", "bun run test"
	case p.mentions("__metadata:", "yarn.lock"):
		setup, check = "yarn install --immutable", "yarn test"
	case p.has("yarn.lock"):
		setup, check = "yarn install --frozen-lockfile", "yarn test"
	case p.has("package-lock.json", "npm-shrinkwrap.json"):
		setup = "npm ci"
	case len(manifest.Dependencies)+len(manifest.DevDependencies) > 0:
		setup = "npm install --no-package-lock"
	}
	if script := manifest.Scripts.Test; strings.TrimSpace(script) == "" || strings.Contains(script, "no test specified") {
		check = ""
	}
	return setup, check
}

func (p *project) python() (setup, check string) {
	check = "python3 -m pytest"
	switch {
	case p.has("uv.lock"):
		setup, check = "uv sync --frozen", "uv run --frozen pytest"
	case p.has("poetry.lock"):
		setup, check = "poetry install", "poetry run pytest"
	}
	if !p.has("pytest.ini", "conftest.py", "tests/conftest.py") &&
		!p.mentions("pytest", "pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt") {
		check = ""
	}
	return setup, check
}

func (p *project) rust() (setup, check string) {
	if p.has("Cargo.toml") {
		check = "cargo test"
	}
	return "", check
}

func (p *project) java() (setup, check string) {
	gradle := p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
	switch {
	case p.has("pom.xml") && p.has("mvnw"):
		check = "./mvnw -B test"
	case p.has("pom.xml"):
		check = "mvn -B test"
	case gradle && p.has("gradlew"):
		check = "./gradlew --no-daemon test"
	case gradle:
		check = "gradle --no-daemon test"
	}
	return "", check
}

func (p *project) ruby() (setup, check string) {
	switch {
	case !p.has("Gemfile"):
		return "", ""
	case p.has(".rspec", "spec/spec_helper.rb"):
		check = "bundle exec rspec"
	case p.has("Rakefile") && p.has("test"):
		check = "bundle exec rake test"
	}
	return "bundle install", check
}

var testTarget = lazy.MustCompile(`(?m)^([\w.-]+ +)*test( +[\w.-]+)* *::?([^:=]|$)`)

func (p *project) makeTest() bool {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if p.has(name) {
			return testTarget.Match(p.read(name))
		}
	}
	return false
}
