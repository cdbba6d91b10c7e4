// Package survey looks at a repository and proposes its first settings.
//
// Start with [Project]. It runs none of the project's code, writes nothing and
// opens no .env file. The commands that it proposes are fixed strings, never
// text taken from the repository.
package survey

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/towpath/towpath/internal/config"
)

// Findings is what a repository and its machine suggest.
type Findings struct {
	// Setup and Checks are shell commands.
	Setup, Checks []string
	// Agents are the built-in agents whose programs are installed.
	Agents []string
	// EnvFiles are the .env files that a fresh checkout would lack.
	EnvFiles []string
}

// Project surveys the git work tree at root. lookPath is exec.LookPath, or
// something that answers like it.
func Project(root string, lookPath func(string) (string, error)) (Findings, error) {
	var f Findings
	var err error
	if f.EnvFiles, err = envFiles(root); err != nil {
		return Findings{}, err
	}
	p := &project{root: root}
	for _, toolchain := range []func() (setup, check string){p.golang, p.node, p.python, p.rust, p.java, p.ruby} {
		setup, check := toolchain()
		if setup != "" {
			f.Setup = append(f.Setup, setup)
		}
		if check != "" {
			f.Checks = append(f.Checks, check)
		}
	}
	// A test target usually wraps the other commands, with the flags they need.
	if p.makeTest() {
		f.Checks = []string{"make test"}
	}
	for _, name := range config.BuiltIn() {
		if _, err := lookPath(name); err == nil {
			f.Agents = append(f.Agents, name)
		}
	}
	if p.err != nil {
		return Findings{}, p.err
	}
	return f, nil
}

const gitTimeout = time.Minute

func envFiles(root string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	// --directory keeps git out of untracked folders, such as node_modules.
	cmd := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "-C", root, "ls-files", "-z", "--others", "--directory")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("list the untracked files of %s: %w: %s; run this in a git repository", root, err, bytes.TrimSpace(stderr.Bytes()))
	}
	var names []string
	for name := range strings.SplitSeq(string(out), "\x00") {
		_, base := path.Split(name)
		template := slices.ContainsFunc(strings.Split(base, "."), func(part string) bool {
			return part == "example" || part == "sample" || part == "template"
		})
		if strings.HasPrefix(base, ".env") && !template {
			names = append(names, name)
		}
	}
	return names, nil
}

// A project answers questions about files in a repository's root, and keeps
// the first error that it meets.
type project struct {
	root string
	err  error
}

func (p *project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(path.Join(p.root, name))
		return err == nil
	})
}

// read returns nothing for a file that is not there.
func (p *project) read(name string) []byte {
	if !p.has(name) {
		return nil
	}
	data, err := os.ReadFile(path.Join(p.root, name))
	if err != nil && p.err == nil {
		p.err = fmt.Errorf("%w; make it readable, or write %s yourself", err, config.FileName)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

func (p *project) mentions(text string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(p.read(name), []byte(text)) })
}
