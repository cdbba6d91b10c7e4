package task

import "fmt"

// Score is a level of risk from 1 to MaxScore.
type Score int

// MaxScore is the highest level of risk.
const MaxScore Score = 5

// Valid reports whether s is within the scale.
func (s Score) Valid() bool { return s >= 1 && s <= MaxScore }

// Risk is how much a task can break, and how hard it is to review.
type Risk struct {
	Blast  Score `json:"blast"`
	Review Score `json:"review"`
	// Confirmed is false for scores that were guessed from file names.
	Confirmed bool `json:"confirmed"`
}

func (r Risk) String() string {
	s := fmt.Sprintf("blast %d, review %d", r.Blast, r.Review)
	if !r.Confirmed {
		s += " (unconfirmed)"
	}
	return s
}

// Tier is how closely work is reviewed.
type Tier string

// The review tiers. Work of tier Max is always held for the operator.
const (
	Light    Tier = "light"
	Standard Tier = "standard"
	Max      Tier = "max"
)

// Tier follows from the higher of the two scores.
func (r Risk) Tier() Tier {
	switch score := max(r.Blast, r.Review); {
	case score >= 4:
		return Max
	case score == 3:
		return Standard
	}
	return Light
}

// Ceiling is the most risk that a runner is trusted with. The zero Ceiling is
// that of a frontier runner, which is trusted with anything.
type Ceiling struct {
	Blast  Score `json:"max_blast,omitempty"`
	Review Score `json:"max_review_risk,omitempty"`
}

// Frontier reports whether there is no ceiling.
func (c Ceiling) Frontier() bool { return c == Ceiling{} }

// Allows reports whether a runner under c may take a task of risk r.
func (c Ceiling) Allows(r Risk) bool {
	return c.Frontier() || r.Confirmed && r.Blast <= c.Blast && r.Review <= c.Review
}

// Lower returns the ceiling that allows only what both c and d allow.
func (c Ceiling) Lower(d Ceiling) Ceiling {
	switch {
	case c.Frontier():
		return d
	case d.Frontier():
		return c
	}
	return Ceiling{min(c.Blast, d.Blast), min(c.Review, d.Review)}
}

func (c Ceiling) String() string {
	if c.Frontier() {
		return "no ceiling"
	}
	return fmt.Sprintf("up to blast %d, review %d", c.Blast, c.Review)
}
