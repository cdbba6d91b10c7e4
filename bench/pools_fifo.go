package main

import (
	"slices"
	"time"
)

// fifo is the baseline. A slot takes the task that has been ready longest, of
// those within its ceiling. It knows nothing of pools or reset times: a throttled
// slot puts its task back at the front, with the work kept, and backs off alone,
// for as long as the core does when it is told no reset time.
type fifo struct {
	jobs       []job
	now        time.Duration
	ready      []int
	unmet      []int
	dependents [][]int
	backoff    map[*slot]time.Duration
	retryAt    map[*slot]time.Duration
}

func newFIFO(w workload) *fifo {
	f := &fifo{jobs: w.jobs, dependents: make([][]int, len(w.jobs)), backoff: map[*slot]time.Duration{}, retryAt: map[*slot]time.Duration{}}
	for i, j := range w.jobs {
		if f.unmet = append(f.unmet, len(j.after)); len(j.after) == 0 {
			f.ready = append(f.ready, i)
		}
		for _, pre := range j.after {
			f.dependents[pre] = append(f.dependents[pre], i)
		}
	}
	return f
}

func (f *fifo) advance(now time.Duration, _ []*slot) error {
	f.now = now
	return nil
}

func (f *fifo) pull(s *slot) (int, error) {
	if f.now < f.retryAt[s] {
		return idle, nil
	}
	for i, job := range f.ready {
		if s.Ceiling.Allows(f.jobs[job].risk) {
			f.ready = slices.Delete(f.ready, i, i+1)
			return job, nil
		}
	}
	return idle, nil
}

func (f *fifo) throttled(s *slot, _ time.Duration) error {
	f.ready = slices.Insert(f.ready, 0, s.job)
	f.backoff[s] = min(max(2*f.backoff[s], 30*time.Second), time.Hour)
	f.retryAt[s] = f.now + f.backoff[s]
	return nil
}

func (f *fifo) submitted(s *slot) error {
	delete(f.backoff, s)
	return nil
}

func (f *fifo) land(job int) error {
	for _, d := range f.dependents[job] {
		if f.unmet[d]--; f.unmet[d] == 0 {
			f.ready = append(f.ready, d)
		}
	}
	return nil
}
