package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSandboxPaths(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	load := func(line string) (Config, error) {
		if err := os.WriteFile(filepath.Join(dir, FileName), []byte("[sandbox]\n"+line), 0o600); err != nil {
			t.Fatal(err)
		}
		return Load(dir)
	}
	if c, err := load(`write = ["~/a/", "/b/../c"]`); err != nil || !slices.Equal(c.Sandbox.Write, []string{dir + "/a", "/c"}) {
		t.Errorf("got %q, %v", c.Sandbox.Write, err)
	}
	for _, bad := range []string{`read = ["here"]`, `read = ["~other"]`, `write = [""]`, `sockets = ["/run/*"]`, `write = "/a"`, `exec = []`} {
		if _, err := load(bad); err == nil || !strings.Contains(err.Error(), FileName+":2:") {
			t.Errorf("%s: %v", bad, err)
		}
	}
}
