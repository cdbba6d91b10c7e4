package e2e

import (
	"os"
	"testing"
)

func TestASHA256Repository(t *testing.T) {
	p := newProject(t, "--object-format=sha256")
	p.plan(settings{slots: 2}, simple("T1", "T2")...)

	p.towpath("run", "backlog.md")

	p.wantLanded("T1", "T2")
	p.git("fsck", "--strict")
	p.towpath("proof", "export", "T2", "--out", p.beside("proof"))
	p.towpath("proof", "verify", p.beside("proof"), "--key", p.beside("proof/coordinator.pub"))
}

// halfDone returns a project in which T1 has landed and T2 is ready.
func halfDone(t *testing.T) *project {
	p := newProject(t)
	p.plan(settings{}, simple("T1", "T2")...)
	p.towpath("run", "backlog.md", "--only", "T1")
	return p
}

func TestAMovedRepositoryKeepsItsState(t *testing.T) {
	p := halfDone(t)
	checkout := p.claim("T2")
	checkout.write("T2.txt", "solved\n")
	moved := p.in(p.beside("moved"))
	must(t, os.Rename(p.dir, moved.dir))

	// Until a command runs in the repository, nothing can know where it went.
	contains(t, checkout.start("submit", "T2").exits(2).output(), "moved")
	moved.towpath("submit", "T2")

	moved.wantLanded("T1", "T2")
	moved.towpath("run", "backlog.md")
	moved.wantLanded("T1", "T2")
}

func TestACopiedRepositoryHasItsOwnState(t *testing.T) {
	p := halfDone(t)
	copied := p.in(p.beside("copy"))
	p.output("cp", "-R", p.dir, copied.dir)
	copied.git("merge", "-q", "--ff-only", landedBranch)

	copied.towpath("run", "backlog.md", "--only", "T2")

	copied.wantLanded("T2")
	equal(t, "T1 in the copy", copied.show("T1").State, "ready")
	p.wantLanded("T1")
	equal(t, "T2 in the original", p.show("T2").State, "ready")
}

func TestALinkedWorktreeSharesTheState(t *testing.T) {
	p := halfDone(t)
	linked := p.in(p.beside("linked"))
	p.git("worktree", "add", "-q", "-b", "side", linked.dir)

	linked.towpath("run", "backlog.md")

	p.wantLanded("T1", "T2")
	equal(t, "the worktree", linked.git("status", "--short", "--branch"), "## side")
}

func TestACheckedOutLandedBranchMovesLater(t *testing.T) {
	p := halfDone(t)
	p.git("switch", "-q", landedBranch)
	before := p.belongings()

	run := p.start("run")
	run.exits(0)

	contains(t, run.output(), "it is checked out")
	equal(t, "state", p.show("T2").State, "landed")
	equal(t, "the user's files, index and refs", p.belongings(), before)
	p.wantLanded("T1")

	p.git("switch", "-q", "main")
	p.towpath("run")
	p.wantLanded("T1", "T2")
}

func TestTheUsersCommitOnTheLandedBranchIsKept(t *testing.T) {
	p := halfDone(t)
	p.git("switch", "-q", landedBranch)
	p.write("mine.txt", "mine\n")
	p.commit("My own commit")
	mine := p.git("rev-parse", "HEAD")
	p.git("switch", "-q", "main")

	run := p.start("run").exits(3)

	contains(t, run.output(), "git branch -m "+landedBranch)
	equal(t, "the branch", p.git("rev-parse", landedBranch), mine)

	p.git("branch", "-m", landedBranch, "mine")
	p.towpath("run")
	p.wantLanded("T1", "T2")
}
