package harness

import (
	"bytes"
	"encoding/json"
	"errors"
)

// maxEvent bounds memory. Longer lines are tool results, which say nothing about the ending.
const maxEvent = 4 << 20

// lines is a writer that hands each line to on, without the space around it.
type lines struct {
	on       func([]byte)
	line     []byte
	overlong bool
}

func (s *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		s.overlong = s.overlong || len(s.line)+len(piece) > maxEvent
		if !s.overlong {
			s.line = append(s.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			s.endLine()
		}
	}
	return len(p), nil
}

func (s *lines) endLine() {
	line, overlong := bytes.TrimSpace(s.line), s.overlong
	s.line, s.overlong = s.line[:0], false
	if !overlong && len(line) > 0 {
		s.on(line)
	}
}

// events decodes each line as JSON and hands it to on. It skips lines that are not JSON objects.
func events[E any](on func(E)) lines {
	return lines{on: func(line []byte) {
		if line[0] != '{' {
			return
		}
		// One name has different types in different events, and the other fields are still good.
		var event E
		var mismatch *json.UnmarshalTypeError
		if err := json.Unmarshal(line, &event); err == nil || errors.As(err, &mismatch) {
			on(event)
		}
	}}
}
