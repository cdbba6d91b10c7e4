package main

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/towpath/towpath/internal/task"
)

func frontierPlan(slots int, windows ...window) plan {
	return plan{task.Terms{Name: "plan", Pool: "plan", Slots: slots}, windows}
}

func localPlan() plan {
	return plan{Terms: task.Terms{Name: "local", Pool: "local", Slots: 1, Ceiling: task.Ceiling{Blast: 2, Review: 2}}}
}

func hourJob(blast task.Score, burn float64, after ...int) job {
	return job{task.Risk{Blast: blast, Review: 1, Confirmed: true}, after, time.Hour, burn}
}

func TestBoundAndSimulationOnWorkedCases(t *testing.T) {
	const h, m = time.Hour, time.Minute
	ample, high := window{shortWindow, 0, 1000}, hourJob(3, 1)
	for name, c := range map[string]struct {
		plan        plan
		jobs        []job
		bound, took time.Duration // but for the last landing
	}{
		"a chain":                    {frontierPlan(2, ample), []job{high, hourJob(3, 1, 0)}, 2*h + verifying, 2*h + verifying},
		"high risk is not for local": {frontierPlan(1, ample), []job{high, high, high}, 3 * h, 3 * h},
		"low risk is shared":         {frontierPlan(1, ample), []job{hourJob(1, 1), hourJob(1, 1), high, high}, 2 * h, 2 * h},
		"the 5-hour window":          {frontierPlan(1, window{shortWindow, h, 40}), []job{high}, 4 * h, 4*h + 20*m + lostWork},
		"the weekly window":          {frontierPlan(1, ample, window{week, week - 24*h, 40}), []job{high}, 24 * h, 24*h + 20*m + lostWork},
		"local spares the quota":     {frontierPlan(1, window{shortWindow, 0, 60}), []job{hourJob(1, 1), hourJob(1, 9)}, h, h},
	} {
		t.Run(name, func(t *testing.T) {
			w := workload{c.jobs, []plan{c.plan, localPlan()}}
			if short := c.bound + verifying - w.lowerBound(); short < 0 || short > time.Second {
				t.Errorf("the bound is %v, want %v", w.lowerBound(), c.bound+verifying)
			}
			ours, _, err := race(t.Context(), w)
			if err != nil || ours.took.Round(time.Second) != c.took+verifying {
				t.Errorf("took %v, want %v; %v", ours.took, c.took+verifying, err)
			}
		})
	}
}

// Each order of a backlog is another schedule, so this tries many for each bound.
func TestNoScheduleBeatsTheBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(from, to int) int { return rapid.IntRange(from, to).Draw(t, "n") }
		minutes := func(from, to int) time.Duration { return time.Duration(draw(from, to)) * time.Minute }
		w := workload{plans: []plan{localPlan(), frontierPlan(draw(1, 3),
			window{time.Hour, minutes(0, 59), float64(draw(30, 200))},
			window{150 * time.Minute, minutes(0, 149), float64(draw(40, 300))},
		)}}
		var order []int
		for i := range draw(1, 7) {
			j := hourJob(task.Score(draw(1, 4)), float64(draw(1, 6))/2)
			if j.length = minutes(3, 60); i > 0 && draw(0, 2) == 0 {
				j.after = []int{draw(0, i-1)}
			}
			if w.jobs = append(w.jobs, j); j.after == nil {
				order = append(order, i)
			}
		}
		bound := w.lowerBound()
		ours, _, err := race(t.Context(), w)
		if err != nil || ours.took < bound {
			t.Fatalf("the core took %v, and the bound is %v; %v", ours.took, bound, err)
		}
		for range 10 {
			f := newFIFO(w)
			f.ready = rapid.Permutation(order).Draw(t, "order")
			if r, err := simulate(t.Context(), w, f); err != nil || r.took < bound {
				t.Fatalf("a schedule took %v, and the bound is %v; %v", r.took, bound, err)
			}
		}
	})
}
