package coordinator

import (
	"context"
	"io"
	"slices"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/git"
	"github.com/towpath/towpath/internal/task"
)

// submodules sends at most one pack, since two may not fit in a message. The
// worker asks again until it has them all.
func (c *Coordinator) submodules(ctx context.Context, _ core.Origin, q api.FetchRequest) ([]api.Submodule, error) {
	if !git.Valid(q.Want) {
		return nil, task.Refuse(task.BadInput, "%q is not the name of a commit", q.Want)
	}
	all, err := c.mirror.Submodules(ctx, q.Want)
	var reply []api.Submodule
	packed := false
	for _, s := range all {
		var pack api.Blob
		if !packed && !slices.Contains(q.Haves, s.Commit) {
			pack, err = c.spool.write(func(w io.Writer) error { return s.Pack(ctx, w) })
			packed = true
		}
		reply = append(reply, api.Submodule{Path: s.Path, Commit: s.Commit, Pack: pack})
	}
	return reply, err
}
