package worker

import (
	"context"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/check"
)

// Verify runs one check job after another, until ctx ends.
func (w *Worker) Verify(ctx context.Context) error {
	jobs := w.Client.Watch(api.JobsChanged)
	defer jobs.Stop()
	saving, cancel := lingering(ctx)
	defer cancel()

	var q api.ChecksRequest
	for {
		if q.Want = ctx.Err() == nil; !q.Want && q.Done == "" {
			return nil
		}
		reply, err := api.PullChecks.Call(saving, w.Client, q)
		if err != nil {
			return err
		}
		if q = (api.ChecksRequest{}); reply.Job == nil {
			select {
			case <-jobs.C:
			case <-ctx.Done():
			}
			continue
		}
		job, drop := context.WithCancel(ctx)
		stop := every(saving, reply.Job.Liveness/beatsPerLiveness, jobs.C, func(ctx context.Context) {
			if _, err := api.HoldChecks.Call(ctx, w.Client, reply.Job.ID); task.Refused(err, task.LeaseLost) {
				drop()
			}
		})
		run, err := w.runChecks(job, reply.Job)
		if err != nil {
			run.Fault = err.Error()
		}
		if q.Done = reply.Job.ID; job.Err() == nil {
			q.Run = &run
		}
		stop()
		drop()
	}
}

func (w *Worker) runChecks(ctx context.Context, job *api.CheckJob) (run api.CheckRun, err error) {
	c, err := w.Yard.Acquire()
	if err != nil {
		return run, err
	}
	defer c.Close()
	defer w.teardown(ctx, c)
	run.Sandbox = c.Confinement()
	if run.Setup, err = w.prepare(ctx, c, job.Workspace); err != nil || run.Setup != nil {
		return run, err
	}
	for _, next := range job.Checks {
		r, err := check.Run(ctx, c, next.Command)
		if err != nil {
			return run, err
		}
		if run.Results = append(run.Results, r); next.Decisive && !r.Passed() {
			break
		}
	}
	return run, nil
}
