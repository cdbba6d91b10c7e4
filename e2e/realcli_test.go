package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

const (
	// planToken is the made-up subscription, and meteredKey the made-up API key that must not be used.
	planToken  = "made-up-plan-token"
	meteredKey = "made-up-metered-key"
)

// realCLI is an agent's real program.
type realCLI struct {
	name, npmPackage string
	// logIn gives a home a subscription, and sends the program to the mock alone.
	// It returns the variables that this takes.
	logIn func(home *project, mock string) []string
}

// TestRealCLIs drives the real Claude Code and Codex against a [mockModel].
func TestRealCLIs(t *testing.T) {
	if os.Getenv("TOWPATH_REAL_CLIS") != "1" {
		t.Skip("set TOWPATH_REAL_CLIS=1 to run the real claude and codex, from PATH or else from npm, against a mock model")
	}
	for _, cli := range []realCLI{{"claude", "@anthropic-ai/claude-code", logInClaude}, {"codex", "@openai/codex", logInCodex}} {
		t.Run(cli.name, func(t *testing.T) {
			program := cli.install(t)
			for name, test := range map[string]func(*project, realCLI){
				"finishes a task": realCLIFinishes, "is paused by a usage limit": realCLIIsPaused, "judges": realCLIJudges,
			} {
				t.Run(name, func(t *testing.T) {
					test(newProject(t).with("PATH="+filepath.Dir(program)+":"+os.Getenv("PATH")), cli)
				})
			}
		})
	}
}

func realCLIFinishes(p *project, cli realCLI) {
	t := p.t
	p, mock := cli.connect(p, solve+`; echo "$TOWPATH_SANDBOX" > "$SIGNALS/sandbox"; touch "$HOME/escaped"`, time.Time{})
	t.Log(p.output("sh", "-c", cli.name+" --version"))
	p.planAgents("judge = 'none'", "[agents."+cli.name+"]", simple("T1")...)

	p.towpath("run", "backlog.md")

	p.wantLanded("T1")
	equal(t, "the model's turns", mock.turns(), "script end")
	equal(t, "tokens", p.attempts("T1")[0].Tokens, tokenCount{Input: 2000, Output: 40})
	var statement struct {
		Predicate struct {
			Runner struct{ Harness, Sandbox string }
		}
	}
	must(t, json.Unmarshal([]byte(p.statement("T1")), &statement))
	sandbox := map[string]string{"linux": "landlock", "darwin": "seatbelt"}[runtime.GOOS]
	equal(t, "the proof's harness", statement.Predicate.Runner.Harness, cli.name)
	equal(t, "the proof's sandbox", statement.Predicate.Runner.Sandbox, sandbox)
	equal(t, "the script's sandbox", p.signalled("sandbox"), sandbox)
	equal(t, "a file outside the checkout was made", exists(p.beside("home/escaped")), false)
}

func realCLIIsPaused(p *project, cli realCLI) {
	t := p.t
	// Codex's message leaves out the seconds, and the pause must still cover them.
	reset := time.Now().Truncate(time.Minute).Add(3*time.Hour + 45*time.Second)
	p, mock := cli.connect(p, solve, reset)
	p.planAgents("judge = 'none'", "[agents."+cli.name+"]", simple("T1", "T2")...)

	// The second run finds the pause that the first has left.
	for range 2 {
		run := p.start("run", "backlog.md")
		run.says("waiting until")
		run.interrupt().wait()
	}

	equal(t, "the model's turns", mock.turns(), "script limit")
	equal(t, "outcomes of T1", p.show("T1").outcomes(), "throttled")
	equal(t, "outcomes of T2", p.show("T2").outcomes(), "")
	if p.show("T1").Attempts[0].Work == "" {
		t.Error("the work before the limit was not kept")
	}
	if until := p.standing().pausedUntil(cli.name); until.Before(reset) || until.After(reset.Add(2*time.Minute)) {
		t.Errorf("paused until %s, but the limit resets at %s", until, reset)
	}
}

func realCLIJudges(p *project, cli realCLI) {
	t := p.t
	p, mock := cli.connect(p, solve+`; echo 'grep -qx solved S1.txt' > S1_test.sh`, time.Time{})
	p.planAgents("", "[agents."+cli.name+"]", item{id: "S1", files: "S1.txt, S1_test.sh", check: "sh S1_test.sh"})

	p.towpath("run", "backlog.md")

	p.wantLanded("S1")
	equal(t, "the model's turns", mock.turns(), "script end verdict")
	contains(t, p.statement("S1"), `"self_tested"`)
	contains(t, p.statement("S1"), mockReason)
}

// install returns the path of the program.
func (c realCLI) install(t *testing.T) string {
	if program, err := exec.LookPath(c.name); err == nil {
		return program
	}
	dir := filepath.Join(sharedCache(t), "clis", c.name)
	program := filepath.Join(dir, "node_modules", ".bin", c.name)
	if !exists(program) {
		if out, err := exec.CommandContext(t.Context(), "npm", "install", "--prefix", dir, "--no-audit", "--no-fund", c.npmPackage).CombinedOutput(); err != nil {
			t.Fatalf("installing %s: %v\n%s", c.npmPackage, err, out)
		}
	}
	return program
}

// connect starts a mock, and returns the project of a user who has both a plan
// and API keys. The test fails if the mock is sent anything but the plan's login.
func (c realCLI) connect(p *project, script string, reset time.Time) (*project, *mockModel) {
	mock := newMockModel(p.t, script, reset)
	p.t.Cleanup(func() {
		for _, r := range mock.requests() {
			line, _, _ := strings.Cut(r.text, " map[")
			if strings.Contains(r.text, meteredKey) {
				p.t.Errorf("an API key was sent in %s", line)
			}
			if r.answer != turnNone {
				contains(p.t, r.authorization, planToken)
			}
		}
	})
	return p.with(c.logIn(p.in(p.beside("home")), mock.URL)...).with(
		"ANTHROPIC_API_KEY="+meteredKey, "CODEX_API_KEY="+meteredKey, "OPENAI_API_KEY="+meteredKey,
		// As a proxy, the mock refuses whatever is meant for another host.
		"HTTPS_PROXY="+mock.URL, "HTTP_PROXY="+mock.URL, "NO_PROXY=127.0.0.1",
		// A reset time that is read in the wrong zone is then hours out.
		"TZ=Asia/Tokyo",
	), mock
}

func logInClaude(home *project, mock string) []string {
	home.write(".claude/.credentials.json", fmt.Sprintf(
		`{"claudeAiOauth":{"accessToken":%q,"refreshToken":"made-up","expiresAt":%d,"scopes":["user:inference"],"subscriptionType":"max"}}`,
		planToken, time.Now().AddDate(1, 0, 0).UnixMilli()))
	return []string{"ANTHROPIC_BASE_URL=" + mock, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1"}
}

func logInCodex(home *project, mock string) []string {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	claims := fmt.Sprintf(`{"exp":%d,"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"made-up"}}`, time.Now().AddDate(1, 0, 0).Unix())
	home.write(".codex/auth.json", fmt.Sprintf(
		`{"auth_mode":"chatgpt","tokens":{"id_token":%q,"access_token":%[1]q,"refresh_token":"made-up","account_id":"made-up"},"last_refresh":%q}`,
		encode(`{"alg":"none"}`)+"."+encode(claims)+"."+planToken, time.Now().UTC().Format(time.RFC3339)))
	home.write(".codex/config.toml", fmt.Sprintf(`model = "mock"
model_provider = "mock"
openai_base_url = "%[1]s/v1"
chatgpt_base_url = "%[1]s/backend-api/"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.apps = false
features.plugins = false

[model_providers.mock]
name = "mock"
base_url = "%[1]s/v1"
wire_api = "responses"
requires_openai_auth = true
`, mock))
	return []string{"CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + mock + "/oauth/token"}
}
