package config

import (
	"testing"

	"github.com/towpath/towpath/internal/task"
)

func TestOnlyTheBuiltInOpencodeHasADefaultCeiling(t *testing.T) {
	own := task.Ceiling{Blast: 3, Review: 1}
	for _, c := range []struct {
		agent Agent
		want  task.Ceiling
	}{
		{Agent{Name: "opencode"}, task.Ceiling{Blast: 2, Review: 2}},
		{Agent{Name: "opencode", Ceiling: own}, own},
		{Agent{Name: "big", Harness: Opencode}, task.Ceiling{}},
		{Agent{Name: "gemini"}, task.Ceiling{}},
	} {
		if got := c.agent.withDefaults().Ceiling; got != c.want {
			t.Errorf("%+v has %s, want %s", c.agent, got, c.want)
		}
	}
}
