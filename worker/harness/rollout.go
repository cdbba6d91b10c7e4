package harness

import (
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/sandbox"
)

// output is an agent's standard output, through which [FollowHome] finds its reader.
type output struct {
	io.Writer
	reader cli
}

// FollowHome lets [Run] read what cmd logs in its CLI's home. A [Start] that
// lends a home calls it once cmd.Env is complete, and calls done before it
// removes that home.
func FollowHome(cmd sandbox.Command) (done func()) {
	out, _ := cmd.Stdout.(output)
	c, ok := out.reader.(*codex)
	if !ok {
		return func() {}
	}
	home, err := os.OpenRoot(homes()[config.Codex][0].in(cmd.Env))
	if err != nil {
		return func() {} // with no home there is no rollout
	}
	c.rollout.home = home
	return func() {
		c.rollout.catchUp()
		c.rollout.home = nil
		home.Close()
	}
}

// rollout follows the file in which Codex logs a thread. Quota appears nowhere else.
type rollout struct {
	lines
	home         *os.Root // keeps the run's links from leading this process elsewhere
	thread, path string
	offset       int64

	tokens  *task.Tokens
	windows map[time.Duration]task.Quota
	overage bool
}

type rolloutLine struct {
	Payload struct {
		Type string `json:"type"`
		Info struct {
			Total *struct {
				Input  int64 `json:"input_tokens"`
				Output int64 `json:"output_tokens"`
			} `json:"total_token_usage"`
		} `json:"info"`
		Limits struct {
			Primary   rolloutWindow `json:"primary"`
			Secondary rolloutWindow `json:"secondary"`
			Credits   struct {
				Bought    bool `json:"has_credits"`
				Unlimited bool `json:"unlimited"`
			} `json:"credits"`
		} `json:"rate_limits"`
	} `json:"payload"`
}

type rolloutWindow struct {
	Percent  float64 `json:"used_percent"`
	Minutes  float64 `json:"window_minutes"`
	ResetsAt int64   `json:"resets_at"`
}

func newRollout() *rollout {
	r := &rollout{windows: map[time.Duration]task.Quota{}}
	r.lines = events(r.read)
	return r
}

// catchUp reads what has been logged since the last call. The file is optional, so no error counts.
func (r *rollout) catchUp() {
	if r.home == nil || r.thread == "" {
		return
	}
	if r.path == "" {
		_ = fs.WalkDir(r.home.FS(), "sessions", func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, "-"+r.thread+".jsonl") {
				r.path = path
				return fs.SkipAll
			}
			return nil
		})
	}
	f, err := r.home.OpenFile(r.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer f.Close()
	n, _ := io.Copy(r, io.NewSectionReader(f, r.offset, maxOutput))
	r.offset += n
}

func (r *rollout) read(line rolloutLine) {
	p := line.Payload
	if p.Type != "token_count" {
		return
	}
	if total := p.Info.Total; total != nil {
		r.tokens = &task.Tokens{Input: total.Input, Output: total.Output}
	}
	for _, w := range []rolloutWindow{p.Limits.Primary, p.Limits.Secondary} {
		if length := delay(w.Minutes * 60); length > 0 {
			r.windows[length] = quota(length, w.Percent/100, w.ResetsAt)
			// Once a window is full, Codex spends any credits without asking.
			r.overage = r.overage || w.Percent >= 100 && p.Limits.Credits.Bought && !p.Limits.Credits.Unlimited
		}
	}
}
