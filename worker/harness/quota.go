package harness

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/towpath/towpath/internal/task"
)

func quota(window time.Duration, used float64, resetsAt int64) task.Quota {
	return task.Quota{Window: window, Used: min(max(used, 0), 1), ResetAt: unixTime(resetsAt)}
}

// unixTime drops a figure that cannot be Unix seconds, as an Ending could not encode it.
func unixTime(seconds int64) time.Time {
	if seconds <= 0 || seconds > 1<<33 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func shortestFirst(windows map[time.Duration]task.Quota) []task.Quota {
	return slices.SortedFunc(maps.Values(windows), func(a, b task.Quota) int { return cmp.Compare(a.Window, b.Window) })
}

func stoppedAtOverage() task.Ending {
	return task.Ending{
		Outcome: task.Throttled,
		Detail:  "stopped because the plan is used up and more would be charged for; to pay for it, set `metered = true` for this agent",
	}
}
