package main

import (
	"strings"
	"testing"
)

func TestEachBenchmarkRunsAndGivesARatio(t *testing.T) {
	for name, run := range benchmarks() {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			if err := run(t.Context(), &out, true); err != nil || !strings.Contains(out.String(), "×") {
				t.Errorf("%v\n%s", err, &out)
			}
		})
	}
}
