package sandbox

import (
	"strings"
	"sync"
	"unicode/utf8"
)

const cutMark = "[earlier output cut]\n"

// Tail is a writer that keeps only the end of what it is given. It is safe for concurrent use.
type Tail struct {
	size int

	mu   sync.Mutex
	kept []byte
	cut  bool
}

// NewTail returns a Tail that keeps the last n bytes.
func NewTail(n int) *Tail { return &Tail{size: max(n, 0)} }

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.kept)+len(p) > t.size
	t.kept = append(t.kept, p[max(len(p)-t.size, 0):]...)
	t.kept = t.kept[max(len(t.kept)-t.size, 0):]
	return len(p), nil
}

// String returns what is kept as valid UTF-8, after a line that says so if the start was cut.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	mark, kept := "", t.kept
	if t.cut {
		mark = cutMark
		for i := 1; i < utf8.UTFMax && len(kept) > 0 && !utf8.RuneStart(kept[0]); i++ {
			kept = kept[1:]
		}
	}
	return mark + strings.ToValidUTF8(string(kept), "\uFFFD")
}
