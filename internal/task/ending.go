package task

import "time"

// Outcome is how an attempt ended.
type Outcome string

// Outcomes that the coordinator decides.
const (
	OutcomeLanded Outcome = "landed"
	Held          Outcome = "held"
	SentBack      Outcome = "sent_back"
	Rejected      Outcome = "rejected"
	Expired       Outcome = "expired"
)

// Outcomes that a runner reports.
const (
	// Done means that the agent ended its turn normally. It proves nothing: the
	// attempt's outcome is whatever the gate then finds.
	Done            Outcome = "done"
	Released        Outcome = "released"
	SetupFailed     Outcome = "setup_failed"
	Throttled       Outcome = "throttled"
	AuthFailure     Outcome = "auth_failure"
	OutOfCredit     Outcome = "out_of_credit"
	Outage          Outcome = "outage"
	ContextOverflow Outcome = "context_overflow"
	RunLimit        Outcome = "run_limit"
	Crashed         Outcome = "crashed"
)

// BlamesProvider reports whether the outcome is the model provider's doing, and
// so concerns a whole pool and not the work.
func (o Outcome) BlamesProvider() bool {
	return o == Throttled || o == Outage || o == AuthFailure || o == OutOfCredit
}

// Ending is a runner's account of how one run of an agent ended.
type Ending struct {
	Outcome Outcome `json:"outcome"`
	// Detail is the cause of a failure, for the operator. It never enters a packet.
	Detail string `json:"detail,omitempty"`

	// A provider names either a moment or a delay at which a throttle lifts. A
	// delay stays a delay because only the coordinator's clock counts.
	ResetAt    time.Time     `json:"reset_at,omitzero"`
	RetryAfter time.Duration `json:"retry_after,omitempty"`
	// ResetSlack is how much later than ResetAt the reset may be, where that was rounded down.
	ResetSlack time.Duration `json:"reset_slack,omitempty"`

	// Overage is true when the provider has begun to charge beyond the plan.
	Overage bool `json:"overage,omitempty"`

	// Quota is the latest that the CLI said about each window of the plan.
	Quota []Quota `json:"quota,omitempty"`

	Model  string  `json:"model,omitempty"`
	Tokens *Tokens `json:"tokens,omitempty"` // nil when the agent reported none
}

// Tokens counts what a run used. Input includes cached tokens.
type Tokens struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
}
