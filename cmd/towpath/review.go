package main

import (
	"context"
	"fmt"
	"golang.org/x/term"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
)

func (c *cli) review() *cobra.Command {
	var landed, seen bool
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Go through held work, one key per verdict",
		Long: `Go through held work, most unblocking first, with the reason, the check output and the diff.

On a terminal it takes one key per verdict, and checks run in the background.
Elsewhere it prints everything and changes nothing.`,
		Example: "  towpath review\n  towpath review --landed",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&landed, "landed", false, "go through the landed work that you have not seen")
	cmd.Flags().BoolVar(&seen, "seen", false, "with --landed, print it all and mark it as seen")
	cmd.RunE = c.inProject(func(ctx context.Context, a *app.App, _ []string) error {
		if seen && !landed {
			return task.Refuse(task.BadInput, "--seen goes with --landed")
		}
		exhibits, err := a.Held(ctx, landed)
		switch {
		case err != nil:
			return err
		case len(exhibits) > 0 && c.out.terminal && term.IsTerminal(int(os.Stdin.Fd())) && !c.json && !seen:
			return a.Verifying(ctx, func(ctx context.Context) error { return c.stepThrough(ctx, a, exhibits) })
		}
		if err := c.printExhibits(ctx, a, exhibits); err != nil || !seen {
			return err
		}
		for _, e := range exhibits {
			if err := a.Decide(ctx, api.Decision{Verb: api.See, Task: e.Spec.ID}); err != nil {
				return err
			}
		}
		return nil
	})
	return cmd
}

type exhibitJSON struct {
	detailJSON
	Unblocks int           `json:"unblocks"`
	Checks   []task.Result `json:"checks"`
	Diff     string        `json:"diff"`
}

func (c *cli) printExhibits(ctx context.Context, a *app.App, exhibits []app.Exhibit) error {
	all := []exhibitJSON{}
	for i, e := range exhibits {
		diff, err := diffOf(ctx, a, e)
		if err != nil {
			return err
		}
		if c.json {
			all = append(all, exhibitJSON{detailToJSON(app.Explained{Record: e.Record}), e.Unblocks, list(results(e)), diff})
		} else {
			c.out.lines(append(page(e, i, len(exhibits), diff, math.MaxInt32), cell{}), 0)
		}
	}
	if c.json {
		c.emit(struct {
			schema
			Tasks []exhibitJSON `json:"tasks"`
		}{Tasks: all})
	} else if len(exhibits) == 0 {
		c.out.say(normal, "nothing to review")
	}
	return nil
}

func diffOf(ctx context.Context, a *app.App, e app.Exhibit) (string, error) {
	diff, whole, err := a.Diff(ctx, e.Record)
	if !whole {
		diff += fmt.Sprintf("\n… the diff goes on: `towpath checkout %s` has all of it\n", e.Spec.ID)
	}
	return diff, err
}

func results(e app.Exhibit) []task.Result {
	if showing := e.Last().Showing; showing != nil {
		return showing.Results
	}
	return nil
}

// page lays out one piece of work in at most height lines.
func page(e app.Exhibit, i, of int, diff string, height int) []cell {
	a := e.Last()
	about := fmt.Sprintf("by %s; %s", a.Runner, e.Spec.Risk)
	if e.Landing != nil {
		about += fmt.Sprintf("; landed as %s with evidence %s", e.Landing.Commit.Short(), e.Landing.Evidence)
	} else {
		about += fmt.Sprintf("; evidence %s; unblocks %s", a.Showing.Evidence, count(e.Unblocks, "task"))
	}
	lines := []cell{{bold, fmt.Sprintf("[%d/%d] %s: %s", i+1, of, e.Spec.ID, e.Spec.Title)}, {faint, about}}
	tail := func(output string) {
		all := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
		for _, line := range all[max(len(all)-height/10, 0):] {
			lines = append(lines, cell{faint, "    " + line})
		}
	}
	for _, f := range a.Findings {
		lines = append(lines, cell{yellow, fmt.Sprintf("%s: %s", f.Name, f.Detail)})
		tail(f.Output)
	}
	if c := a.Critique; c != nil && c.Verdict != "" {
		lines = append(lines, text(fmt.Sprintf("judge %s: %s", c.Judge, c.Reason)))
	}
	for _, r := range results(e) {
		lines = append(lines, text(r.String()))
		tail(r.Output)
	}
	lines = append(lines, cell{})
	for line := range strings.Lines(diff) {
		s := map[byte]style{'+': green, '-': red, '@': cyan, 'd': bold}[line[0]]
		if !strings.HasPrefix(line, "index ") {
			lines = append(lines, cell{s, strings.TrimSuffix(line, "\n")})
		}
	}
	if more := len(lines) - height; more > 0 {
		lines = append(lines[:height-1], cell{yellow, fmt.Sprintf("… %d more lines: press v", more+1)})
	}
	return lines
}
