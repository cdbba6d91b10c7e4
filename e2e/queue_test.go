package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestChangesThatFailTogetherNeverBothLand(t *testing.T) {
	p := newProject(t)
	p.plan(settings{
		top:   `checks = ["! { test -f T1.txt && test -f T2.txt; } || { echo they clash; false; }"]`,
		slots: 3,
		// All three start from the same base, so each passes alone.
		agent: `touch "$SIGNALS/$TOWPATH_TASK"; await T1; await T2; await T3; cat > "$SIGNALS/packet-$TOWPATH_ATTEMPT"; ` + solve,
	}, simple("T1", "T2", "T3")...)
	p.start("run", "backlog.md").exits(3)

	winner, loser := "T1", "T2"
	if p.show(winner).State != "landed" {
		winner, loser = loser, winner
	}
	p.wantLanded(winner, "T3")
	equal(t, "the loser's attempts", p.show(loser).outcomes(), "sent_back sent_back sent_back sent_back")
	equal(t, "the bystander's attempts", p.show("T3").outcomes(), "landed")
	contains(t, p.signalled("packet-2"), "they clash\n```")
}

func TestAFlakyCheckIsBlamedOnNobody(t *testing.T) {
	p := newProject(t)
	// Only a verifier has no TOWPATH_TASK. Its first run on the finished work fails.
	p.plan(settings{}, item{id: "T1", files: "T1.txt", check: `test -f T1.txt && { test -n "$TOWPATH_TASK" || ! mkdir "$SIGNALS/once"; }`})
	contains(t, p.towpath("run", "backlog.md").output(), "is flaky")
	equal(t, "attempts", p.show("T1").outcomes(), "landed")
	p.towpath("proof", "export", "T1", "--out", p.beside("proof"))
	contains(t, p.towpath("proof", "verify", p.beside("proof"), "--key", p.beside("proof/coordinator.pub"), "--json").output(), `"flaky":true`)
}

func TestARedTipStopsTheQueueAndCostsNothing(t *testing.T) {
	p := newProject(t)
	p.plan(settings{
		top:   `checks = ['! test -e "$SIGNALS/broken"']`,
		agent: `test -e "$SIGNALS/mended" || touch "$SIGNALS/broken"; ` + solve,
	}, append(simple("T1"), item{id: "T2", files: "T2.txt", check: "test -f T2.txt", after: "T1"})...)
	stopped := p.start("run", "backlog.md").exits(3).stdout.String()
	equal(t, "messages", strings.Count(stopped, "on the tip"), 1)
	equal(t, "state", p.show("T1").State, "verifying")
	contains(t, p.start("run").exits(3).output(), "on the tip")

	p.signal("mended")
	must(t, os.Remove(filepath.Join(p.signals, "broken")))
	p.towpath("run")
	p.wantLanded("T1", "T2")
	equal(t, "attempts", p.show("T1").outcomes(), "landed")
}

func TestTheSuiteRunsOncePerTaskAndNeverTwiceAtOnce(t *testing.T) {
	p := newProject(t)
	const alone = `mkdir "$SIGNALS/database" || touch "$SIGNALS/clash"; sleep 0.05; rmdir "$SIGNALS/database"; `
	items := simple("T1", "T2", "T3", "T4")
	for i := range items {
		items[i].check = alone + items[i].check
	}
	p.plan(settings{top: "verifiers = 4\nmax_checks = 1\nchecks = ['" + alone + `echo ran >> "$SIGNALS/suite"']`, slots: 4}, items...)
	p.towpath("run", "backlog.md")
	p.wantLanded("T1", "T2", "T3", "T4")
	equal(t, "a clash", exists(filepath.Join(p.signals, "clash")), false)
	equal(t, "runs of the suite, with the one on the base", strings.Count(p.signalled("suite"), "ran"), 5)
}

func TestAPassIsReusedForTheSameTree(t *testing.T) {
	p := newProject(t)
	p.plan(settings{top: `checks = ['echo ran >> "$SIGNALS/suite"']` + "\nprotected = ['T1.txt']"}, simple("T1")...)
	server := p.serve()
	p.start("run", "backlog.md").exits(3)
	before := p.signalled("suite")
	p.towpath("approve", "T1")
	p.wantLanded("T1")
	equal(t, "runs of the suite", p.signalled("suite"), before)
	server.interrupt().exits(0)
}

func TestWorkThatWaitsForTheJudgeHoldsNobodyUp(t *testing.T) {
	p := newProject(t)
	p.write("judge.sh", `# A scripted judge, which is throttled until T2 has landed.
test -f T2.txt || { touch "$SIGNALS/asked"; echo '{"retry_after_s": 1}'; exit 75; }
echo '{"verdict": "accept", "reason": "scripted", "clears": ["unproven"]}'
`)
	p.plan(settings{slots: 2, agent: `test $TOWPATH_TASK = T1 || await asked; ` + solve},
		append(simple("T2"), item{id: "T1", files: "T1.txt", check: "true"})...)
	p.write("towpath.toml", strings.Replace(p.read("towpath.toml"), "'none'", "'critic'", 1)+"\n[agents.critic]\ncommand = 'sh judge.sh'\n")
	p.towpath("run", "backlog.md", "--agent", "scripted")
	equal(t, "order", fmt.Sprint(p.landed()), "[T2 T1]")
	equal(t, "attempts", p.show("T1").outcomes(), "landed")
}

func TestSlotsShareOnePostgres(t *testing.T) {
	p := newProject(t)
	bin, socket := startPostgres(t)
	const sql = `psql -XAtq -v ON_ERROR_STOP=1 "$DATABASE_URL" -c`
	// In a shared database the second `create table` would fail, or the count be wrong.
	p.write("tests/db.sh", sql+` "create table seen (task text); insert into seen values ('$1')" && sleep 0.3 &&
test "$(`+sql+` "select string_agg(task, ',') from seen")" = "$1" || { touch "$SIGNALS/disturbed"; exit 1; }
grep -qx solved "$1.txt"
`)
	var items []item
	var ids []string
	for i := range 8 {
		id := fmt.Sprint("T", i)
		ids, items = append(ids, id), append(items, item{id: id, files: id + ".txt", check: "sh tests/db.sh " + id})
	}
	p.plan(settings{
		top:     "verifiers = 4\nsetup = ['createdb app_$TOWPATH_SLOT']\nteardown = ['dropdb app_$TOWPATH_SLOT']",
		env:     fmt.Sprintf("PGHOST = %q\nPGUSER = 'tests'\nDATABASE_URL = 'postgres:///app_${TOWPATH_SLOT}'\nPATH = '%s:${PATH}'", socket, bin),
		sandbox: fmt.Sprintf("sockets = [%q]", socket),
		slots:   4,
	}, items...)
	p.towpath("run", "backlog.md")
	p.wantLanded(ids...)
	equal(t, "disturbed", exists(filepath.Join(p.signals, "disturbed")), false)
	left := p.output(filepath.Join(bin, "psql"), "-XAt", "-h", socket, "-U", "tests", "postgres", "-c", "select count(*) from pg_database where datname like 'app%'")
	equal(t, "databases left", left, "0")
}

// startPostgres starts a server of the test's own, on a Unix socket only.
func startPostgres(t *testing.T) (bin, socket string) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil && len(found) == 0 {
		target, err := filepath.EvalSymlinks(onPath)
		must(t, err)
		found = append(found, target)
	}
	if len(found) == 0 {
		t.Skip("PostgreSQL's server is not installed")
	}
	bin = filepath.Dir(found[len(found)-1])
	socket, err := os.MkdirTemp("", "pg") //nolint:usetesting // A socket's path must be short.
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(socket) })
	attributes := new(syscall.SysProcAttr)
	if os.Geteuid() == 0 { // the server refuses to run as root
		nobody, err := user.Lookup("nobody")
		must(t, err)
		id, _ := strconv.Atoi(nobody.Uid)
		must(t, os.Chown(socket, id, id))
		attributes.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
	}
	run := func(program string, args ...string) {
		cmd := exec.Command(filepath.Join(bin, program), append([]string{"-D", filepath.Join(socket, "data")}, args...)...)
		cmd.Dir, cmd.SysProcAttr = socket, attributes
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	run("initdb", "-U", "tests", "-A", "trust", "--no-sync")
	run("pg_ctl", "start", "-l", filepath.Join(socket, "log"), "-o", "-F -h '' -k "+socket)
	t.Cleanup(func() { run("pg_ctl", "stop", "-m", "immediate") })
	return bin, socket
}
