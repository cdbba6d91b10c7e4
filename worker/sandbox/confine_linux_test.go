package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Every file, socket and process that these scripts try is the test's own.
func TestLandlock(t *testing.T) {
	abi, err := landlockABI()
	if err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	layout := exec.Command("sh", "-ec", `mkdir -p secret/open work/repo work/other dotfiles
for f in secret/key secret/open/file plain work/repo/file dotfiles/key; do echo x > $f; done
ln -s secret link; ln -s ../dotfiles/key secret/linked; ln -s repo work/link`)
	layout.Dir = dir
	if out, err := layout.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	in := func(name string) []string { return []string{filepath.Join(dir, name)} }
	for _, name := range []string{"yes", "no"} {
		l, err := net.Listen("unix", in(name)[0])
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
	}
	policy := &Policy{Hidden: in("secret"), Read: in("secret/open"), Write: in("work"), ReadOnly: in("work/repo"), Sockets: in("yes")}
	runner := fmt.Sprintf("/proc/%d", os.Getpid())

	for _, c := range []struct {
		script  string
		allowed bool
		abi     int
	}{
		{"cat plain secret/open/file work/repo/file > /dev/null", true, 0},
		{"cd work/other; mkdir a; echo x > a/x; ln a/x y; mv y a/z; rm -r a", true, 0},
		{"cat /proc/self/environ; sleep 9 & kill $!", true, 0},
		{`"$SELF" yes dial`, true, 0},
		{`"$SELF" no dial`, false, abiSockets},
		{"cat secret/key", false, 0},
		{"cat link/key", false, 0},
		{"cat dotfiles/key", false, 0},
		{"ln secret/key work/other/key", false, 0},
		{"ln plain work/other/plain", false, 0},
		{"truncate -s 0 plain", false, 0},
		{"touch work/repo/new", false, 0},
		{"touch work/link/new", false, 0},
		{"mv work/repo work/other/repo", false, 0},
		{": < " + runner + "/environ", false, 0},
		{": < " + runner + "/mem", false, 0},
		{"readlink " + runner + "/fd/1", false, 0},
		{"cat " + runner + "/root$PWD/plain", false, 0},
		{": < /proc/$PPID/mem", false, 0},
		{"kill -0 $PPID", false, abiScopes},
		{fmt.Sprint("kill -0 ", os.Getpid()), false, abiScopes},
		{"test -e /proc/self/fd/3 -o -e /proc/self/fd/4 -o -e /proc/self/fd/5", false, 0},
	} {
		if abi < c.abi {
			continue
		}
		var out strings.Builder
		cmd := shell(dir, c.script)
		cmd.Policy, cmd.Hold, cmd.Stderr = policy, os.Stdin, &out
		if exit, err := Run(t.Context(), cmd); err != nil || (exit.Code == 0) != c.allowed {
			t.Errorf("%s: %+v, %v, want allowed = %t\n%s", c.script, exit, err, c.allowed, &out)
		}
	}
}

func TestAnOldKernelIsRefusedWithTheReason(t *testing.T) {
	if err := sufficient(2); err == nil || !strings.Contains(err.Error(), "Linux 6.2") {
		t.Errorf("ABI 2: %v", err)
	}
}
