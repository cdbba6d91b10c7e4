package api

import (
	"time"

	"github.com/towpath/towpath/internal/task"
)

// The operator's requests about work that has been done.
const (
	Decide Op[Decision, None] = "decide"
	// Visit returns a checkout of a task's work, with no lease and no packet.
	Visit Op[task.ID, Job] = "visit"
	// Amend leases a visited task, so that the operator can submit their own version.
	Amend Op[Amendment, task.Fence] = "amend"
	// CatchUp merges the base into the line. It and the next two need verifiers.
	CatchUp Op[None, None]                 = "catchup"
	Revert  Op[RevertRequest, RevertReply] = "revert"
	// MakeBranch copies landed tasks, or all that the base lacks, onto the base.
	MakeBranch Op[[]task.ID, Branch] = "branch"
)

// Verb is what the operator decides about a task.
type Verb string

// The decisions. Drop and Finish both close a task; only Finish meets a dependency on it.
const (
	Approve Verb = "approve"
	Reject  Verb = "reject"
	See     Verb = "see"
	Retry   Verb = "retry"
	Drop    Verb = "drop"
	Finish  Verb = "finish"
)

// Decision is the operator's word on a task.
type Decision struct {
	Verb Verb    `json:"verb"`
	Task task.ID `json:"task"`
	// Work, unless it is empty, is the change that they looked at.
	Work task.GitID `json:"work,omitempty"`
	// Note is their reason or, with Approve, a finding to defer.
	Note string `json:"note,omitempty"`
	// Took is how long they looked.
	Took time.Duration `json:"took,omitempty"`
}

// Amendment names a visited task and the commit that its checkout started from.
type Amendment struct {
	Task task.ID    `json:"task"`
	Base task.GitID `json:"base"`
}

// RevertRequest undoes a landed task. With Redo, the task is worked on again.
type RevertRequest struct {
	Task   task.ID       `json:"task"`
	Reason string        `json:"reason"`
	Redo   bool          `json:"redo,omitempty"`
	Took   time.Duration `json:"took,omitempty"`
}

// RevertReply is the inverse commit, and the landed tasks that depend on what it undid.
type RevertReply struct {
	Commit     task.GitID `json:"commit"`
	Dependents []task.ID  `json:"dependents"`
}

// Branch is a new branch in the user's repository.
type Branch struct {
	Name    string `json:"name"`
	Base    string `json:"base"`
	Commits []Copy `json:"commits"`
}

// Copy is a task's commit on a [Branch].
type Copy struct {
	Task   task.ID    `json:"id"`
	Commit task.GitID `json:"commit"`
}
