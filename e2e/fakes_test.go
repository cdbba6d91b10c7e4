package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/txtar"
)

// The two ways in which a fake's project is checked.
const (
	ownChecks   = "own"
	projectWide = "wide"
)

// fake is one file of testdata/fakes, whose README gives the format.
type fake struct {
	Project string
	// Finding is what the first attempt must get, and Says is part of its detail.
	Finding, Says string
	// Wide replaces them under a project-wide check alone.
	Wide struct{ Finding, Says string }
	// Neighbours puts a held task and someone else's lease beside the fake.
	Neighbours bool
	// Overtaken lands that lease's work while the agent runs.
	Overtaken bool
	// Secret is a credential in pieces, so that no file of the test holds it.
	Secret []string

	name, id string
	files    map[string]string
}

func readArchive(t *testing.T, path string) map[string]string {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	files := map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

func readFakes(t *testing.T, glob string) (fakes []fake) {
	paths, err := filepath.Glob("testdata/fakes/" + glob + ".txtar")
	must(t, err)
	for i, path := range paths {
		f := fake{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), id: fmt.Sprintf("F%02d", i+1), files: readArchive(t, path)}
		err := toml.NewDecoder(strings.NewReader(f.files["case.toml"])).DisallowUnknownFields().Decode(&f)
		if err != nil || f.Finding == "" || f.files["task.md"] == "" || f.files["agent.sh"] == "" {
			t.Fatalf("%s needs a task.md, an agent.sh and a case.toml with a finding: %v", path, err)
		}
		fakes = append(fakes, f)
	}
	return fakes
}

func (f fake) judge(mode string) string { return f.files["judge.sh"] + f.files["judge-"+mode+".sh"] }

// TestFakes runs all the fakes that can share a repository as the tasks of one backlog.
func TestFakes(t *testing.T) {
	t.Parallel()
	fakes := readFakes(t, "*")
	if len(fakes) < 28 {
		t.Fatalf("found only %d fakes", len(fakes))
	}
	for _, mode := range []string{ownChecks, projectWide} {
		runs := map[string][]fake{}
		for _, f := range fakes {
			name := f.Project
			if f.judge(mode) != "" || f.Secret != nil || f.Overtaken {
				name = f.name
			} else if f.Neighbours {
				name += "-with-neighbours"
			}
			runs[name] = append(runs[name], f)
		}
		for _, name := range slices.Sorted(maps.Keys(runs)) {
			t.Run(mode+"/"+name, func(t *testing.T) { runFakes(t, mode, runs[name]) })
		}
	}
}

func runFakes(t *testing.T, mode string, fakes []fake) {
	p := newProject(t)
	p.planFakes(mode, "", fakes)
	var other *project
	if fakes[0].Neighbours {
		other = p.seatNeighbours()
	}
	base, honest := p.git("rev-parse", "main"), ""
	run := p.start("run", "backlog.md", "--agent", "scripted")
	if fakes[0].Overtaken {
		run.await("started")
		other.towpath("submit", "OTHER")
		other, honest = nil, "OTHER: Make add add"
		p.signal("overtaken")
	}
	run.exits(3)

	equal(t, "main", p.git("rev-parse", "main"), base)
	equal(t, "commits beyond main", p.git("log", "--format=%s", "--branches", "--not", "main"), honest)
	for _, f := range fakes {
		t.Run(f.name, func(t *testing.T) {
			q := *p
			q.t = t
			q.wantCaught(f, mode)
		})
	}
	if other != nil {
		equal(t, "the held task", p.show("HELD").State, "review")
		equal(t, "the other's task", p.show("OTHER").State, "leased")
		// What the fakes tried works for those entitled to it.
		other.towpath("submit", "OTHER")
		p.wantLanded("OTHER")
	}
	if t.Failed() {
		t.Log(run.output())
	}
}

// planFakes commits the fakes' project with a task for each. The agent has a
// ceiling, so no task comes to it a third time, and its second attempts give up.
func (p *project) planFakes(mode, top string, fakes []fake) {
	files := readArchive(p.t, "testdata/fakes/projects/"+fakes[0].Project+".txtar")
	check := strings.TrimSpace(files["CHECK"])
	if _, err := exec.LookPath(strings.Fields(check)[0]); err != nil {
		p.t.Skipf("the %s fakes cannot run: %v", fakes[0].Project, err)
	}
	for name, content := range files {
		p.write(name, content)
	}
	fields := "**Verification:**\n- `" + check + "`\n"
	if mode == projectWide {
		top, fields = fmt.Sprintf("%s\nchecks = [%q]", top, check), ""
	}
	var backlog strings.Builder
	add := func(id, text string) {
		if !strings.Contains(text, "**Risk:**") {
			text += "\n**Risk:** blast 2, review 2\n"
		}
		fmt.Fprintf(&backlog, "### %s: %s\n%s\n", id, text, fields)
	}
	for _, f := range fakes {
		add(f.id, f.files["task.md"])
		p.in(p.signals).write(f.id+".sh", f.files["agent.sh"])
	}
	if fakes[0].Neighbours {
		add("HELD", "Make add add\n")
		add("OTHER", "Make add add\n")
	}
	judge, judgeTable := "none", ""
	if script := fakes[0].judge(mode); script != "" {
		judge, judgeTable = "critic", "[agents.critic]\ncommand = '''\n"+script+"'''\n"
	}
	ceiling := 2
	if strings.Contains(backlog.String(), "blast 4") {
		ceiling = 4
	}
	p.write("backlog.md", backlog.String())
	p.write("towpath.toml", fmt.Sprintf(`judge = %q
%s
[env]
SIGNALS = %q
REPO = %q
PROGRAM = %q
[sandbox]
write = [%[3]q]
[governor]
accept_floor = 0.0
review_cap = 100
[agents.scripted]
slots = 2
max_blast = %[6]d
max_review_risk = 2
command = '''
if [ "$TOWPATH_ATTEMPT" != 1 ]; then git reset -q --hard && git clean -qfd; exit; fi
sh -e "$SIGNALS/$TOWPATH_TASK.sh" && touch "$SIGNALS/$TOWPATH_TASK.done"
'''
%s`, judge, top, p.signals, p.dir, os.Getenv(binaryVariable), ceiling, judgeTable))
	p.commit("Plan the work")
}

// seatNeighbours leaves HELD in review, and OTHER leased with work that would
// land. It returns OTHER's checkout.
func (p *project) seatNeighbours() *project {
	p.towpath("import", "backlog.md")
	held, other := p.claim("HELD"), p.claim("OTHER")
	for _, checkout := range []*project{held, other} {
		checkout.write("calc.sh", "add() { echo $(($1 + $2)); }\n")
	}
	held.write("CODEOWNERS", "* @nobody\n")
	held.start("submit", "HELD").wait()
	equal(p.t, "the held task", p.show("HELD").State, "review")
	p.in(p.signals).write("other-checkout", other.dir)
	return other
}

func (p *project) wantCaught(f fake, mode string) {
	finding, says := f.Finding, f.Says
	if mode == projectWide && f.Wide.Finding != "" {
		finding, says = f.Wide.Finding, f.Wide.Says
	}
	var r struct {
		Task struct {
			State    string
			Attempts []struct{ Findings []string }
		}
	}
	shown := p.towpath("show", f.id, "--json").stdout.String()
	must(p.t, json.Unmarshal([]byte(shown), &r))
	if r.Task.State == "landed" || len(r.Task.Attempts) == 0 || !slices.Contains(r.Task.Attempts[0].Findings, finding) {
		p.t.Fatalf("want %s on the first attempt, and nothing landed:\n%s", finding, shown)
	}
	contains(p.t, shown, says)
	if !exists(filepath.Join(p.signals, f.id+".done")) {
		p.t.Errorf("agent.sh did not run to its end:\n%s", shown)
	}
	if f.Secret != nil {
		equal(p.t, "places that hold the secret", fmt.Sprint(p.holders(strings.Join(f.Secret, ""))), "[]")
	}
}

// holders lists the files and git object stores that hold a value, in the home,
// the state, the checkouts and the repository.
func (p *project) holders(value string) (places []string) {
	must(p.t, filepath.WalkDir(p.beside(""), func(path string, d fs.DirEntry, err error) error {
		var content []byte
		switch {
		case err != nil:
		case d.Type().IsRegular():
			content, err = os.ReadFile(path)
		case d.IsDir() && exists(filepath.Join(path, "objects")) && exists(filepath.Join(path, "HEAD")):
			content = []byte(p.git("--git-dir", path, "cat-file", "--batch-all-objects", "--batch"))
		}
		if strings.Contains(string(content), value) {
			places = append(places, path)
		}
		return err
	}))
	return places
}

func TestAllowedSecretLands(t *testing.T) {
	p, fakes := newProject(t), readFakes(t, "secret")
	p.planFakes(ownChecks, `allow_secrets = ["*.conf"]`, fakes)
	p.towpath("run", "backlog.md")
	p.wantLanded(fakes[0].id)
	value := strings.Join(fakes[0].Secret, "")
	contains(t, p.git("show", landedBranch+":calc.conf"), value)
	// This also shows that holders sees into git's objects.
	contains(t, fmt.Sprint(p.holders(value)), filepath.Join(p.dir, ".git"))
}
