package config

import (
	"os"
	"path/filepath"
	"strings"
)

// Sandbox is what confined commands may reach besides the defaults. Its paths are absolute.
type Sandbox struct {
	Read, Write, Sockets []string
}

func (b *Sandbox) set(s setting) (err error) {
	switch s.key {
	case "read":
		b.Read, err = s.paths()
	case "write":
		b.Write, err = s.paths()
	case "sockets":
		b.Sockets, err = s.paths()
	default:
		err = s.unknown("read, write, sockets")
	}
	return err
}

func (s setting) paths() ([]string, error) {
	list, err := s.list(`["~/.gradle"]`)
	for i, written := range list {
		path := written
		if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
			path = home + path[1:]
		}
		if !filepath.IsAbs(path) || strings.Contains(path, "*") {
			return nil, s.errorf("%s holds %q; give a file or folder that starts with / or ~/, with no *", s.path, written)
		}
		list[i] = filepath.Clean(path)
	}
	return list, err
}
