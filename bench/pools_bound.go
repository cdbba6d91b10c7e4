package main

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// lowerBound is a time that no schedule can beat, even one that knows every
// length and cost. It takes frontier plans to have quotas, and the others to
// have none and to share one ceiling.
func (w workload) lowerBound() time.Duration {
	byBurn := slices.SortedFunc(slices.Values(w.jobs), func(a, b job) int { return cmp.Compare(b.burn, a.burn) })
	seconds := sort.Search(int(52*week/time.Second), func(s int) bool { return w.covers(byBurn, time.Duration(s)*time.Second) })
	// The true moment is somewhere in the second before.
	return max(w.criticalPath(), time.Duration(seconds-1)*time.Second+verifying)
}

func (w workload) criticalPath() time.Duration {
	landed := make([]time.Duration, len(w.jobs))
	for i, j := range w.jobs {
		for _, pre := range j.after {
			landed[i] = max(landed[i], landed[pre])
		}
		landed[i] += j.length + verifying
	}
	return slices.Max(landed)
}

// covers reports whether the slots and quota up to t are enough for the work,
// if it had no prerequisites and could be cut up at will. The slots under a
// ceiling take the hungriest work that they may, which spares the most quota.
func (w workload) covers(byBurn []job, t time.Duration) bool {
	var frontier, limited time.Duration
	var local plan
	quota := 0.0
	for _, p := range w.plans {
		if p.Ceiling.Frontier() {
			frontier, quota = frontier+time.Duration(p.Slots)*t, quota+p.spendable(t)
		} else {
			limited, local = limited+time.Duration(p.Slots)*t, p
		}
	}
	for _, j := range byBurn {
		if local.Ceiling.Allows(j.risk) {
			share := min(j.length, limited)
			j.length, limited = j.length-share, limited-share
		}
		frontier, quota = frontier-j.length, quota-j.cost()
	}
	return frontier >= 0 && quota > -crumb
}

// spendable is the most quota that a plan can give by t, which it does when all
// is spent the moment that it is there.
func (p plan) spendable(t time.Duration) (total float64) {
	m := newMeter(p.windows)
	for now := time.Duration(0); now <= t; now = m.nextReset(now) {
		m.refill(now)
		left := m.least()
		m.spend(left)
		total += left
	}
	return total
}
