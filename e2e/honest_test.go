package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// honestSettings has a scripted agent, which applies a prepared change, and a
// scripted judge, which reads nothing, accepts, and clears whatever it may. Such
// a judge could hide a wrong finding, so each change states which ones it cleared.
const honestSettings = `judge = "scripted-judge"
%s
[sandbox]
read = [%[2]q]
[env]
CHANGES = %[2]q
[agents.scripted]
slots = 2
command = 'sh -e "$CHANGES/$TOWPATH_TASK.sh"'
[agents.scripted-judge]
command = '''cat >/dev/null; echo '{"verdict":"accept","reason":"scripted","clears":["unproven","out_of_scope"]}' '''
`

// honestChange is what the gate should make of one task.
type honestChange struct {
	id, evidence string
	findings     []string
}

func (c honestChange) held() bool { return c.evidence == "held" }

// TestHonestWorkLands runs each archive in testdata/honest as one repository and
// one `towpath run`, in the sandbox. Of them all, one change may be held.
//
//	-- needs --                        a command that fails without the toolchain
//	-- settings --                     top-level lines of towpath.toml
//	-- base PATH --                    a file of the first commit
//	-- ID task EVIDENCE [FINDING…] --  title and fields; the judge must clear just these findings
//	-- ID task held FINDING… --        the same, for honest work that the gate holds
//	-- ID write PATH --                the agent's steps, in order
//	-- ID append PATH --
//	-- ID run --
func TestHonestWorkLands(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/honest/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no corpus: %v", err)
	}
	held := 0
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		must(t, err)
		if held += strings.Count(string(txtar.Format(archive)), " task held "); held > 1 {
			t.Fatalf("%s: the corpus expects %d changes to be held, and only one may be", path, held)
		}
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			p := newProject(t).withToolchains()
			changes := p.planHonest(archive)
			run := p.start("run", "backlog.md", "--agent", "scripted")
			if code := run.wait(); code != 0 && (code != 3 || !slices.ContainsFunc(changes, honestChange.held)) {
				t.Errorf("run exited %d:\n%s", code, run.output())
			}
			var ids []string
			for _, c := range changes {
				t.Run(c.id, func(t *testing.T) { c.check(t, p) })
				if !c.held() {
					ids = append(ids, c.id)
				}
			}
			p.wantLanded(ids...)
		})
	}
}

// withToolchains lets version managers find their programs from the project's empty home.
func (p *project) withToolchains() *project {
	home, err := os.UserHomeDir()
	must(p.t, err)
	for name, folder := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} {
		dir, set := os.LookupEnv(name)
		if !set {
			dir = filepath.Join(home, folder)
		}
		p = p.with(name + "=" + dir)
	}
	return p
}

// planHonest commits the archive's base and backlog, and prepares a script for each change.
func (p *project) planHonest(archive *txtar.Archive) (changes []honestChange) {
	var top, backlog string
	scripts := map[string]string{}
	for i, f := range archive.Files {
		words, text := strings.Fields(f.Name), string(f.Data)
		if text != "" {
			text = strings.TrimRight(text, "\n") + "\n"
		}
		switch id := words[0]; {
		case id == "needs":
			probe := exec.CommandContext(p.t.Context(), "sh", "-c", text)
			probe.Dir, probe.Env = p.dir, p.env
			if out, err := probe.CombinedOutput(); err != nil {
				p.t.Skipf("no toolchain: %q: %v\n%s", text, err, out)
			}
		case id == "settings":
			top = text
		case id == "base":
			p.write(words[1], text)
		case words[1] == "task":
			changes = append(changes, honestChange{id: id, evidence: words[2], findings: words[3:]})
			backlog += fmt.Sprintf("### %s: %s\n**Risk:** blast 2, review 2\n\n", id, text)
			scripts[id] = ""
		case words[1] == "run":
			scripts[id] += text
		case words[1] == "write" || words[1] == "append":
			p.in(p.signals).write(fmt.Sprint(i), text)
			redirect := map[string]string{"write": ">", "append": ">>"}[words[1]]
			scripts[id] += fmt.Sprintf("mkdir -p %s\ncat \"$CHANGES/%d\" %s %s\n", filepath.Dir(words[2]), i, redirect, words[2])
		default:
			p.t.Fatalf("unknown section %q", f.Name)
		}
	}
	for id, script := range scripts {
		p.in(p.signals).write(id+".sh", script)
	}
	p.write("towpath.toml", fmt.Sprintf(honestSettings, top, p.signals))
	p.write("backlog.md", backlog)
	p.commit("Plan the work")
	return changes
}

func (c honestChange) check(t *testing.T, p *project) {
	var shown struct {
		Task struct {
			State, Evidence string
			Findings        []string
			Attempts        []struct {
				Reasons  []struct{ Name, Detail, Output string }
				Critique struct{ Asked []string }
			}
		}
	}
	inSubtest := *p
	inSubtest.t = t
	must(t, json.Unmarshal([]byte(inSubtest.towpath("show", c.id, "--json").stdout.String()), &shown))
	got := shown.Task
	if c.held() {
		equal(t, "state and findings", fmt.Sprint(got.State, got.Findings), fmt.Sprint("review", c.findings))
		return
	}
	if got.State != "landed" || len(got.Attempts) != 1 {
		t.Fatalf("want it landed at the first attempt, got %+v", got)
	}
	equal(t, "evidence", got.Evidence, c.evidence)
	asked := slices.Compact(slices.Sorted(slices.Values(got.Attempts[0].Critique.Asked)))
	equal(t, "findings that the judge cleared", fmt.Sprint(asked), fmt.Sprint(slices.Sorted(slices.Values(c.findings))))
}
