package task

import "time"

// Policy is the operator's configuration, as far as the coordinator acts on it.
type Policy struct {
	// Base is the branch that work starts from. Empty keeps the one in use.
	Base      string   `json:"base,omitempty"`
	Recipe    Recipe   `json:"recipe"`
	Checks    []string `json:"checks,omitempty"`
	Protected []string `json:"protected,omitempty"`
	// CheckFiles are globs of files that count as tests besides the usual ones.
	CheckFiles   []string `json:"check_files,omitempty"`
	AllowSecrets []string `json:"allow_secrets,omitempty"`

	CommitMessage string `json:"commit_message,omitempty"`
	SignCommits   bool   `json:"sign_commits,omitempty"`

	Lease    time.Duration `json:"lease"`
	Liveness time.Duration `json:"liveness"`

	AcceptFloor float64 `json:"accept_floor"`
	MinVerdicts int     `json:"min_verdicts"`
	ReviewCap   int     `json:"review_cap"`
	// Checkpoint, unless it is 0, is how many tasks land before the operator is waited for.
	Checkpoint int `json:"checkpoint,omitempty"`
	// Budgets are by pool.
	Budgets map[string]Budget `json:"budgets,omitempty"`
}

// MaxAge is how long a lease can last, whatever its progress.
func (p Policy) MaxAge() time.Duration { return 4 * p.Lease }

// Recipe says how to make a checkout fit to work in.
type Recipe struct {
	Setup    []string          `json:"setup,omitempty"`
	Teardown []string          `json:"teardown,omitempty"`
	Copy     []string          `json:"copy,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	// NoSubmodules leaves the folders of submodules empty.
	NoSubmodules bool `json:"no_submodules,omitempty"`
	// LFSPointers accepts pointer files in place of those in Git LFS.
	LFSPointers bool `json:"lfs_pointers,omitempty"`
	// Timeout limits each set-up command, check and teardown command.
	Timeout time.Duration `json:"timeout"`
	// MaxChecks is how many checkouts may run checks at once, or 0 for any number.
	MaxChecks int `json:"max_checks,omitempty"`
}

// Terms are what the operator has granted a runner.
type Terms struct {
	Name     string  `json:"name"`
	Pool     string  `json:"pool"`
	Slots    int     `json:"slots"`
	Ceiling  Ceiling `json:"ceiling,omitzero"`
	Overflow bool    `json:"overflow,omitempty"`
	// Metered runners may go on when their provider charges beyond the plan.
	Metered bool `json:"metered,omitempty"`
	// PacketTokens is the size of the largest packet for this runner, or 0 for the default.
	PacketTokens int `json:"packet_tokens,omitempty"`
}
