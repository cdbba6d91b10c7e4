package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

const (
	// tick is the longest step of the clock, and so how late a wake-up can be.
	tick  = 30 * time.Second
	never = time.Duration(math.MaxInt64)
	// crumb is so little quota that it is only rounding.
	crumb = 1e-6
	idle  = -1
)

// A meter is the provider's count of what is left in each window of a plan.
type meter struct {
	windows []window
	left    []float64
}

func newMeter(windows []window) *meter {
	m := &meter{windows: windows}
	for _, w := range windows {
		m.left = append(m.left, w.quota)
	}
	return m
}

func (m *meter) refill(now time.Duration) {
	for i, w := range m.windows {
		if (now+w.age)%w.length == 0 {
			m.left[i] = w.quota
		}
	}
}

func (m *meter) spend(quota float64) {
	for i := range m.left {
		m.left[i] -= quota
	}
}

func (m *meter) least() float64 {
	least := math.Inf(1)
	for _, left := range m.left {
		least = min(least, left)
	}
	return least
}

func (m *meter) nextReset(now time.Duration) time.Duration {
	next := never
	for _, w := range m.windows {
		next = min(next, w.resetAfter(now))
	}
	return next
}

// spent returns the longest window that is used up, which is the one that a throttle names.
func (m *meter) spent() (longest window, ok bool) {
	for i, w := range m.windows {
		if m.left[i] < crumb && w.length > longest.length {
			longest, ok = w, true
		}
	}
	return longest, ok
}

// A slot runs one attempt at a time.
type slot struct {
	plan
	meter   *meter
	job     int // or idle
	started time.Duration
}

// A scheduler hands out jobs. It is told what a coordinator would be told.
type scheduler interface {
	// advance moves the clock, while the slots that have a job work on it.
	advance(now time.Duration, slots []*slot) error
	// pull returns an idle slot's next job, or idle.
	pull(s *slot) (int, error)
	throttled(s *slot, reset time.Duration) error
	submitted(s *slot) error
	land(job int) error
}

type result struct {
	took      time.Duration
	throttles map[time.Duration]int // by the length of the window
}

type landing struct {
	job int
	at  time.Duration
}

// A simulation is everything but the scheduler: agents, providers and the clock.
type simulation struct {
	result
	scheduler
	jobs      []job
	slots     []*slot
	meters    []*meter
	now       time.Duration
	remaining []time.Duration
	queue     []landing
	landed    map[int]bool
}

// simulate steps from event to event until every job has landed.
func simulate(ctx context.Context, w workload, by scheduler) (result, error) {
	m := simulation{result: result{throttles: map[time.Duration]int{}}, scheduler: by, jobs: w.jobs, landed: map[int]bool{}}
	for _, p := range w.plans {
		meter := newMeter(p.windows)
		m.meters = append(m.meters, meter)
		for range p.Slots {
			m.slots = append(m.slots, &slot{plan: p, meter: meter, job: idle})
		}
	}
	for _, j := range w.jobs {
		m.remaining = append(m.remaining, j.length)
	}
	for ; m.now < 52*week; m.pass(m.nextEvent()) {
		if err := errors.Join(ctx.Err(), m.advance(m.now, m.slots), m.finish(), m.start()); err != nil || len(m.landed) == len(w.jobs) {
			m.took = m.now
			return m.result, err
		}
	}
	return m.result, fmt.Errorf("only %d of %d tasks landed in a year", len(m.landed), len(w.jobs))
}

// finish reports the attempts and the landings that are due.
func (m *simulation) finish() (err error) {
	for _, s := range m.slots {
		if s.job == idle {
			continue
		}
		if m.remaining[s.job] == 0 {
			m.queue = append(m.queue, landing{s.job, m.now + verifying})
			err, s.job = errors.Join(err, m.submitted(s)), idle
		} else if w, ok := s.meter.spent(); ok {
			m.remaining[s.job] += min(lostWork, m.now-s.started)
			m.throttles[w.length]++
			err, s.job = errors.Join(err, m.throttled(s, w.resetAfter(m.now))), idle
		}
	}
	for ; len(m.queue) > 0 && m.queue[0].at <= m.now; m.queue = m.queue[1:] {
		m.landed[m.queue[0].job] = true
		err = errors.Join(err, m.land(m.queue[0].job))
	}
	return err
}

// start lets the idle slots pull, and holds every scheduler to the same rules.
func (m *simulation) start() (err error) {
	for _, s := range m.slots {
		if s.job != idle {
			continue
		}
		if s.job, err = m.pull(s); err != nil {
			return err
		} else if s.job == idle {
			continue
		}
		s.started = m.now
		allowed := s.Ceiling.Allows(m.jobs[s.job].risk) && m.remaining[s.job] > 0
		for _, pre := range m.jobs[s.job].after {
			allowed = allowed && m.landed[pre]
		}
		if !allowed {
			return fmt.Errorf("%s was given task %d, which it may not take", s.Name, s.job)
		}
	}
	return nil
}

func (m *simulation) burn(of *meter) (perMinute float64) {
	for _, s := range m.slots {
		if s.meter == of && s.job != idle {
			perMinute += m.jobs[s.job].burn
		}
	}
	return perMinute
}

// nextEvent is now if an attempt has just started with no quota.
func (m *simulation) nextEvent() time.Duration {
	next := m.now.Truncate(tick) + tick
	if len(m.queue) > 0 {
		next = min(next, m.queue[0].at)
	}
	for _, s := range m.slots {
		if s.job != idle {
			next = min(next, m.now+m.remaining[s.job])
		}
	}
	for _, meter := range m.meters {
		next = min(next, meter.nextReset(m.now))
		if burn := m.burn(meter); burn > 0 && len(meter.windows) > 0 {
			next = min(next, m.now+time.Duration(max(meter.least(), 0)/burn*float64(time.Minute)))
		}
	}
	return next
}

func (m *simulation) pass(until time.Duration) {
	for _, meter := range m.meters {
		meter.spend(m.burn(meter) * (until - m.now).Minutes())
		meter.refill(until)
	}
	for _, s := range m.slots {
		if s.job != idle {
			m.remaining[s.job] -= until - m.now
		}
	}
	m.now = until
}
