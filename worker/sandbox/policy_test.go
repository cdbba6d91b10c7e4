package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	p := Policy{Hidden: []string{"/home/u/.ssh"}}
	for output, want := range map[string]string{
		"cat: /home/u/.ssh/id: Permission denied":                           "\"/home/u/.ssh/id\"; the operator can add it to `read`",
		"/bin/sh: 1: cannot create /tmp/x: Permission denied":               "\"/tmp/x\"; the operator can add it to `write`",
		"PermissionError: [Errno 13] Permission denied: '/a b/c'":           "\"/a b/c\"; the operator can add it to `write`",
		"dial unix /run/d.sock: connect: permission denied":                 "\"/run/d.sock\"; the operator can add it to `sockets`",
		"error: failed to create `/x/y`\n\nCaused by:\n  Permission denied": "\"/x/y\"",
		"Error: EACCES":  "denied something",
		"FAIL /a/b_test": "",
	} {
		if got := p.explain(output); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

// This checks the profile's text, not what macOS makes of it.
func TestSeatbeltPutsTheLongerPathLastAndOutsideTheProfile(t *testing.T) {
	args := seatbeltArgs(Policy{Write: []string{`/a/b"`}, Hidden: []string{"/a", `/a/b"/c`}})
	if want := []string{"-D", "P0=/a", "-D", `P1=/a/b"`, "-D", `P2=/a/b"/c`, "-p"}; !slices.Equal(args[:len(args)-1], want) {
		t.Errorf("got %q", args)
	}
	if profile := args[len(args)-1]; !strings.Contains(profile, `(allow file-read-data file-write* file-link (subpath (param "P1")))`) {
		t.Errorf("got %s", profile)
	}
}
