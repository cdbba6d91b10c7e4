package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
)

type route struct {
	op     string
	roles  []api.Role
	answer func(ctx context.Context, from api.Identity, request []byte) []byte
}

// routes is the whole API, and who may use each part of it.
func (c *Coordinator) routes() []route {
	const operator, runner, verifier, judge = api.Operator, api.Runner, api.Verifier, api.Judge
	return []route{
		on(api.Pull, c.pull, operator, runner),
		on(api.Heartbeat, c.heartbeat, operator, runner),
		on(api.PullChecks, c.pullChecks, verifier),
		on(api.HoldChecks, c.holdChecks, verifier),
		on(api.PullQuestion, c.pullQuestion, judge),
		on(api.HoldQuestion, c.holdQuestion, judge),
		on(api.Bench, c.bench, operator, runner, verifier, judge),
		on(api.Submodules, c.submodules, operator, runner, verifier, judge),
		on(api.Fetch, c.fetch, operator, runner, verifier, judge),
		on(api.Download, c.download, operator, runner, verifier, judge),
		on(api.Upload, c.upload, operator, runner),
		on(api.Sync, c.sync, operator),
		on(api.Configure, c.configure, operator),
		on(api.Import, c.importBacklog, operator),
		on(api.Survey, c.survey, operator),
		on(api.Outlook, c.outlook, operator),
		on(api.Pause, c.pause, operator),
		on(api.Decide, c.decide, operator),
		on(api.Visit, c.visit, operator),
		on(api.Amend, c.amend, operator),
		on(api.CatchUp, c.catchUp, operator),
		on(api.Revert, c.revert, operator),
		on(api.MakeBranch, c.branch, operator),
	}
}

func on[Q, A any](op api.Op[Q, A], handle func(context.Context, core.Origin, Q) (A, error), roles ...api.Role) route {
	return route{string(op), roles, func(ctx context.Context, from api.Identity, data []byte) []byte {
		var q api.Request[Q]
		if err := json.Unmarshal(data, &q); err != nil || len(q.ID) > 64 {
			return refusal(task.Refuse(task.BadInput, "the %s request is malformed", op))
		}
		body, err := handle(ctx, core.Origin{Actor: from.Name, Operator: from.Role == api.Operator, Request: q.ID}, q.Body)
		if err == nil {
			data, err = json.Marshal(api.Reply[A]{Body: body})
		}
		switch {
		case err != nil && ctx.Err() != nil:
			return nil
		case err != nil:
			return refusal(err)
		case len(data) > api.MaxMessage:
			return refusal(task.Refuse(task.Failed, "the reply to %s is larger than %d MiB", op, api.MaxMessage>>20))
		}
		return data
	}}
}

func refusal(err error) []byte {
	code := task.Failed
	if r, ok := errors.AsType[*task.Refusal](err); ok {
		code = r.Code
	}
	data, _ := json.Marshal(api.Reply[api.None]{Error: &task.Refusal{Code: code, Message: err.Error()}}) // two strings
	return data
}

func (c *Coordinator) serve() error {
	routes := c.routes()
	_, err := c.Bus.Conn.Subscribe(api.Requests, func(m *nats.Msg) {
		from, op, ok := api.ParseRequest(m.Subject, m.Reply)
		if !ok {
			return
		}
		c.spawn(func() {
			var reply []byte
			switch i := slices.IndexFunc(routes, func(r route) bool { return r.op == op }); {
			case i < 0:
				reply = refusal(task.Refuse(task.Failed, "the running coordinator does not know %q; it is an older towpath, so restart it", op))
			case !slices.Contains(routes[i].roles, from.Role):
				reply = refusal(task.Refuse(task.Forbidden, "a %s may not ask for %s", from.Role, op))
			default:
				reply = routes[i].answer(c.ctx, from, m.Data)
			}
			if reply != nil {
				_ = m.Respond(reply) // a client that misses its reply asks again
			}
		})
	})
	if err != nil {
		return err
	}
	return c.Bus.Conn.Flush()
}
