package survey

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// TOML returns a first towpath.toml. It only suggests copying the .env files,
// because that shows their secrets to every agent.
func (f Findings) TOML() []byte {
	var b bytes.Buffer
	b.WriteString("# Settings for towpath. Every key is optional.\n")
	section := func(comment, lines string) { fmt.Fprintf(&b, "\n# %s\n%s\n", comment, lines) }
	list := func(key string, values []string, example string) string {
		if len(values) == 0 {
			return "# " + key + " = " + array([]string{example})
		}
		return key + " = " + array(values)
	}
	section("Run first in each fresh checkout.", list("setup", f.Setup, "./install-dependencies"))
	section("Must pass before any task lands, besides the task's own checks.", list("checks", f.Checks, "make test"))
	if len(f.EnvFiles) > 0 {
		section("Checkouts lack these untracked files. Agents can read whatever you copy.", "# copy = "+array(f.EnvFiles))
	}
	for _, name := range f.Agents {
		section("Found on this machine. Slots are how many tasks it works on at once.", "[agents."+name+"]\nslots = 1")
	}
	if len(f.Agents) == 0 {
		section("No agent CLI was found. Any command that reads a task on standard input and\n# edits the current folder can be an agent.",
			"# [agents.local]\n# command = \"./my-agent\"\n# max_blast = 2\n# max_review_risk = 2")
	}
	return b.Bytes()
}

func array(values []string) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = strconv.Quote(v)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// SampleBacklog returns tasks for a first run in any repository. They write
// only under towpath-sample/, and the second waits for the first.
func (Findings) SampleBacklog() []byte {
	return []byte(strings.ReplaceAll(sample, "´", "`"))
}

// A raw string cannot hold a backtick, so ´ stands for one.
const sample = `# Sample backlog

These tasks only add notes under towpath-sample/. Replace them with your own.

### S1: Describe this repository

Write towpath-sample/overview.md. Start it with the line "# Overview", then say
in a few sentences what this repository is for.

**Type:** docs
**Likely files:** towpath-sample/overview.md
**Risk:** blast 1, review 1

**Acceptance criteria:**
- Everything that the note says is true of this repository.

**Verification:**
- ´grep -qx '# Overview' towpath-sample/overview.md´

### S2: Map the top-level files and folders

Write towpath-sample/layout.md. Give each of the main files and folders in the
root one line that starts with "- ", and link to overview.md at the end.

**Type:** docs
**Likely files:** towpath-sample/layout.md
**Dependencies:** S1
**Risk:** blast 1, review 1

**Acceptance criteria:**
- Each path that the note names exists.

**Verification:**
- ´grep -q '^- ' towpath-sample/layout.md´
- ´grep -qF overview.md towpath-sample/layout.md´
`
