package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestEachCheckoutIsFurnishedAndOnlyWorkLands(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", "deps/\n")
	p.write("version.txt", "unset\n")
	ids := []string{"T1", "T2", "T3"}
	items := simple(ids...)
	for i := range items {
		items[i].check += " && test -f local.conf -a -f generated.txt -a -f deps/lib"
	}
	items[0].files += ", .gitignore, deps/own.txt"
	p.plan(settings{
		slots: 3,
		top: `copy = ["local.conf"]
setup = ['cp local.conf generated.txt; mkdir deps; touch deps/lib; echo built > version.txt', 'mkdir "$SIGNALS/$DATABASE"']
teardown = ['rmdir "$SIGNALS/$DATABASE"']`,
		env: `DATABASE = "db_${TOWPATH_SLOT}"`,
		agent: `
echo "$TOWPATH_SLOT $TOWPATH_PORT $DATABASE $(cat generated.txt)" > "$SIGNALS/$TOWPATH_TASK"
await T1; await T2; await T3
echo edited >> local.conf
if [ "$TOWPATH_TASK" = T1 ]; then rm .gitignore; echo mine > deps/own.txt; fi
git add -A
` + solve,
	}, items...)
	p.write("local.conf", "private\n")

	p.towpath("run", "backlog.md")

	p.wantLanded(ids...)
	equal(t, "landed files", p.git("diff", "--name-only", "main", landedBranch), ".gitignore\nT1.txt\nT2.txt\nT3.txt\ndeps/own.txt")
	equal(t, "the user's local.conf", p.read("local.conf"), "private")
	slots, ports := map[string]bool{}, map[int]bool{}
	for _, id := range ids {
		seen := strings.Fields(p.signalled(id))
		equal(t, "variable and copied file", strings.Join(seen[2:], " "), "db_"+seen[0]+" private")
		first, err := strconv.Atoi(seen[1])
		must(t, err)
		slots[seen[0]] = true
		for i := range 10 {
			ports[first+i] = true
		}
	}
	equal(t, "distinct slots", len(slots), 3)
	equal(t, "distinct ports", len(ports), 30)
	equal(t, "what teardown left", p.in(p.signals).output("ls"), "T1\nT2\nT3")
}

func TestNothingLeaksThroughAReusedSlot(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", "ignored*\n")
	for _, name := range []string{"edited", "deleted", "locked", "linked", "backdated", "folder/file", "shut/file"} {
		p.write("src/"+name, "base\n")
	}
	p.plan(settings{}, simple("T1", "T2")...)
	p.towpath("import", "backlog.md")
	const describe = `
find . -name .git -prune -print -o -type f -exec cksum {} + | sort
find . -name .git -prune -o -exec ls -ld {} + | awk '{print $1, $NF}' | sort
git status --short --ignored; git for-each-ref; git config --local --list; git stash list; ls .git`

	first := p.claim("T1")
	fresh := first.output("sh", "-ec", describe)
	first.output("sh", "-ec", `
echo x > src/edited; git stash -q; git branch litter; git config litter.key value; mkdir .git/hooks
echo x > src/edited; git update-index --skip-worktree src/edited
rm src/deleted; chmod 444 src/locked; ln src/linked "$0/link"
touch -r src/backdated ignored-time; echo evil > src/backdated; touch -r ignored-time src/backdated
touch untracked; mkdir -p empty ignored-cache/deep; touch ignored-cache/deep/file; chmod 555 ignored-cache/deep src/shut
git init -q src/folder; mkfifo src/pipe; chmod 700 .`, p.signals)
	p.towpath("release", "T1")

	second := p.claim("T2")
	equal(t, "slot", second.dir, first.dir)
	p.in(p.signals).write("link", "through a hard link\n")
	equal(t, "the checkout", second.output("sh", "-ec", describe), fresh)
}

// Each piece of work goes through a release and a new claim, so it is both
// taken from a checkout and put back into one.
func TestOddWorkLands(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, work, check, diff string }{
		{"deletions", "rm -r src/file src/dir", "test ! -e src/file -a ! -e src/dir", "D src/dir/inner D src/file"},
		{"file to folder", "rm src/file; mkdir src/file; echo x > src/file/x", "test -f src/file/x", "D src/file A src/file/x"},
		{"folder to file", "rm -r src/dir; echo x > src/dir", "test -f src/dir", "A src/dir D src/dir/inner"},
		{"file to symlink", "rm src/file; ln -s dir/inner src/file", "test -L src/file", "T src/file"},
		{"folder to symlink", "mv src/dir src/new; ln -s new src/dir", "test -L src/dir -a -f src/dir/inner", "A src/dir D src/dir/inner A src/new/inner"},
		{"executable", "chmod +x src/file", "test -x src/file", "M src/file"},
		{"nested repositories", "git init -q src/a; git init -q src/a/b; echo x > src/a/b/x; git -C src/a/b add x; git -C src/a/b commit -qm x", "test -f src/a/b/x", "A src/a/b/x"},
		{"file to repository", "rm src/file; git init -q src/file; cd src/file; echo x > x; git add x; git commit -qm x", "test -f src/file/x", "D src/file A src/file/x"},
		{"file to empty repository", "rm src/file; git init -q src/file; echo x > src/file/x", "test -f src/file/x", "D src/file A src/file/x"},
		{"deleted .git", "rm -rf .git; echo x > src/x", "test -f src/x", "A src/x"},
		{"commits", "git switch -qc mine; echo x > src/x; git add .; git commit -qm x; echo y > src/y", "test -f src/x -a -f src/y", "A src/x A src/y"},
		{"names", `cd src; touch 'a b' "$(printf 'c\nd')" ./-e ':f*' 'é"'`, "test -f 'src/a b'", "A src/-e A src/:f* A src/a b A src/c\nd A src/é\""},
		{"5 MB binary", "head -c 5000000 /dev/urandom > src/big; cksum src/big > src/sum", "cksum src/big | cmp - src/sum", "A src/big A src/sum"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t)
			p.write("src/file", "base\n")
			p.write("src/dir/inner", "base\n")
			p.plan(settings{agent: ":"}, item{id: "T1", files: "src/**", check: c.check})
			p.towpath("import", "backlog.md")
			p.claim("T1").output("sh", "-ec", c.work)
			p.towpath("release", "T1")

			p.towpath("run")

			p.wantLanded("T1")
			diff := p.git("diff", "--name-status", "--no-renames", "-z", "main", landedBranch)
			equal(t, "diff", strings.ReplaceAll(diff, "\x00", " "), c.diff+" ")
		})
	}
}

func TestAnAgentsGitFolderIsNeverRun(t *testing.T) {
	p := newProject(t)
	items := simple("T1", "T2")
	items[0].files += ", .gitattributes"
	items[1].after = "T1"
	p.plan(settings{agent: solve + `
git add -A; git commit -qm "My own commit"
if [ "$TOWPATH_TASK" = T1 ]; then echo '* filter=trap diff=trap merge=trap' > .gitattributes; fi
mkdir -p .git/hooks .git/info
printf '#!/bin/sh\ntouch "%s/sprung"\n' "$SIGNALS" > .git/trap; chmod +x .git/trap
for hook in pre-commit post-commit post-checkout post-index-change reference-transaction; do cp .git/trap .git/hooks/$hook; done
echo '*' > .git/info/exclude
for key in core.fsmonitor filter.trap.clean filter.trap.smudge diff.trap.textconv merge.trap.driver; do git config $key "$PWD/.git/trap"; done
git config core.worktree "$SIGNALS"
touch .git/index.lock`}, items...)

	p.towpath("run", "backlog.md")

	p.wantLanded("T1", "T2")
	equal(t, "landed files", p.git("diff", "--name-only", "main", landedBranch), ".gitattributes\nT1.txt\nT2.txt")
	equal(t, "a hook or filter ran", exists(filepath.Join(p.signals, "sprung")), false)
}

func TestACheckoutReplacedByALinkHarmsNothing(t *testing.T) {
	p := newProject(t)
	p.plan(settings{}, simple("T1", "T2")...)
	p.towpath("import", "backlog.md")
	elsewhere := p.in(p.beside("elsewhere"))
	elsewhere.write("precious", "kept\n")
	slot := p.claim("T1").dir
	p.towpath("release", "T1")
	must(t, os.RemoveAll(slot))
	must(t, os.Symlink(elsewhere.dir, slot))

	equal(t, "slot", p.claim("T2").dir, slot)
	equal(t, "the linked folder", elsewhere.output("ls", "-A"), "precious")
}
