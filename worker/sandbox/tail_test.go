package sandbox

import "testing"

func TestTail(t *testing.T) {
	for want, writes := range map[string][]string{
		"":                nil,
		"abcde":           {"ab", "cde"},
		"a\uFFFDb":        {"a\xffb"},
		"é":               {"\xc3", "\xa9"},
		cutMark + "cdefg": {"abc", "def", "g"},
		cutMark + "56789": {"0123456789"},
		cutMark + "本":     {"日本"},
	} {
		tail := NewTail(5)
		for _, w := range writes {
			if n, err := tail.Write([]byte(w)); n != len(w) || err != nil {
				t.Errorf("Write(%q) = %d, %v", w, n, err)
			}
		}
		if got := tail.String(); got != want {
			t.Errorf("after %q: %q, want %q", writes, got, want)
		}
	}
}
