package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/towpath/towpath/coordinator/core"
	"github.com/towpath/towpath/internal/config"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/harness"
)

// introducePools says, before any quota is spent, what limits each pool.
func (c *cli) introducePools(agents []config.Agent, budgets map[string]task.Budget) {
	var rows [][]cell
	var seen []string
	for _, a := range agents {
		if slices.Contains(seen, a.Pool) {
			continue
		}
		seen = append(seen, a.Pool)
		b := budgets[a.Pool]
		row := []cell{text("pool " + a.Pool), text(limits(b))}
		silent := slices.IndexFunc(agents, func(other config.Agent) bool { return other.Pool == a.Pool && !harness.ReportsQuota(other.Harness) })
		if silent >= 0 && b.Reserve+b.WeeklyReserve > 0 {
			row = append(row, cell{yellow, agents[silent].Name + " reports no quota, so the reserve cannot hold it back; use max_attempts"})
		} else if silent >= 0 {
			row = append(row, cell{faint, agents[silent].Name + " reports no quota"})
		}
		rows = append(rows, row)
	}
	c.err.table("", rows)
}

func limits(b task.Budget) string {
	var parts []string
	if b.Tokens > 0 {
		parts = append(parts, fmt.Sprintf("budget %d tokens per %s", b.Tokens, b.Window))
	}
	if b.Attempts > 0 {
		parts = append(parts, fmt.Sprintf("budget %s per %s", count(b.Attempts, "attempt"), b.Window))
	}
	if b.Reserve+b.WeeklyReserve > 0 {
		parts = append(parts, fmt.Sprintf("reserve %.0f%%, weekly %.0f%%", 100*b.Reserve, 100*b.WeeklyReserve))
	}
	if len(parts) == 0 {
		return "no budget or reserve"
	}
	return strings.Join(parts, ", ")
}

// spent says what a pool has spent, or "" if nothing is known.
func spent(p *core.Pool, b task.Budget) string {
	var parts []string
	used := p.Used(b, time.Now())
	if b.Tokens > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d tokens", used.Tokens, b.Tokens))
	} else if p.Tokens > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens so far", p.Tokens))
	}
	if b.Attempts > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d attempts", used.Attempts, b.Attempts))
	}
	for _, q := range p.Quota {
		if q.ResetAt.After(time.Now()) {
			parts = append(parts, fmt.Sprintf("%.0f%% of %.0f h", 100*q.Used, q.Window.Hours()))
		}
	}
	return strings.Join(parts, ", ")
}

// poolRows has a row for each pool that has spent something or is paused.
func poolRows(s core.Snapshot) [][]cell {
	var rows [][]cell
	for _, p := range s.Pools {
		b := s.Project.Policy.Budgets[p.Name]
		row := []cell{text("pool " + p.Name), text(spent(p, b))}
		if cause, until := p.Pause(b, time.Now()); !until.IsZero() {
			row = append(row, cell{yellow, "paused until " + clock(until) + ": " + cause})
		}
		if len(row) > 2 || row[1].text != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

func (c *cli) printPools(s core.Snapshot) {
	if rows := poolRows(s); len(rows) > 0 {
		c.out.heading("Pools")
		c.out.table("  ", rows)
	}
}
