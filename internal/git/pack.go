package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/towpath/towpath/internal/task"
)

// Pack writes the objects that want needs and that the haves lack. A pack is a
// git bundle without the list of refs, which the message around it replaces.
func (r Repo) Pack(ctx context.Context, w io.Writer, want task.GitID, haves ...task.GitID) error {
	revs := fmt.Appendf(nil, "%s\n", want)
	for _, id := range haves {
		revs = fmt.Appendf(revs, "^%s\n", id)
	}
	return r.Stream(ctx, bytes.NewReader(revs), w, "pack-objects", "--revs", "--stdout", "--delta-base-offset", "-q")
}

// Unpack stores the objects of a pack. With strict, it refuses a pack with a
// malformed object or with a link to an object that is missing.
func (r Repo) Unpack(ctx context.Context, pack io.Reader, strict bool) error {
	buffered := bufio.NewReader(pack)
	header, err := buffered.Peek(12)
	if err != nil {
		return fmt.Errorf("reading a pack: %w", err)
	}
	// As git does, keep a few objects loose: many small packs slow every command.
	args := []string{"unpack-objects", "-q"}
	if binary.BigEndian.Uint32(header[8:]) >= 100 {
		args = []string{"index-pack", "--stdin"}
	}
	if strict {
		args = append(args, "--strict")
	}
	return r.Stream(ctx, buffered, nil, args...)
}

// Copy gives to the objects that want needs. Both repositories must have the haves.
func Copy(ctx context.Context, from, to Repo, want task.GitID, haves ...task.GitID) error {
	r, w := io.Pipe()
	packed := make(chan error)
	go func() {
		err := from.Pack(ctx, w, want, haves...)
		w.CloseWithError(err)
		packed <- err
	}()
	err := to.Unpack(ctx, r, false)
	r.Close()
	return cmp.Or(err, <-packed)
}
