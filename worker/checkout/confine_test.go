package checkout

import (
	"errors"
	"strings"
	"testing"
)

func TestWithNoSandboxOnlyTheFlagLetsCommandsStart(t *testing.T) {
	for _, off := range []bool{false, true} {
		y := NewYard(t.TempDir(), Bounds{Off: off})
		y.available = func() error { return errors.New("a made-up kernel") }
		if err := y.Ready(); (err == nil) != off || err != nil && !strings.Contains(err.Error(), "--no-sandbox") {
			t.Errorf("off = %t: %v", off, err)
		}
	}
}
