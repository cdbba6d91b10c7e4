package checkout

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/towpath/towpath/internal/task"
)

// Empty leaves the checkout with no files, and its slot with no trace of them.
func (c *Checkout) Empty() error {
	c.contents = Contents{}
	return errors.Join(removeAll(c.Dir), removeAll(filepath.Join(c.home, "git")), os.RemoveAll(c.index()), os.MkdirAll(c.Dir, 0o755))
}

// Forget removes secrets from this machine: with the checkout that holds them,
// and from an agent's log.
func (c *Checkout) Forget(secrets []string, log string) error {
	text, err := os.ReadFile(log)
	if err == nil {
		for _, secret := range secrets {
			for line := range bytes.FieldsSeq([]byte(secret)) { // a log may quote a key's lines apart
				if len(line) >= 8 {
					text = bytes.ReplaceAll(text, line, []byte(task.Redacted))
				}
			}
		}
		err = os.WriteFile(log, text, 0o600)
	} else if log == "" {
		err = nil
	}
	return errors.Join(err, c.Empty())
}
