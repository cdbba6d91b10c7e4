package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"

	"io"
)

const (
	// ChunkSize is the most of a [Blob] that one message carries.
	ChunkSize = 512 << 10
	// MaxUpload is the size of the largest Blob that a client may send.
	MaxUpload = 256 << 20
)

// Blob is bytes of any length: Data itself if it is small, or else the ID of a
// file that the coordinator holds.
type Blob struct {
	Data []byte `json:"data,omitempty"`
	ID   string `json:"id,omitempty"`
}

// Chunk is a part of a Blob.
type Chunk struct {
	ID     string `json:"id"`
	Offset int64  `json:"offset"`
	Data   []byte `json:"data,omitempty"`
}

// Send makes a Blob of all that r holds.
func (c *Client) Send(ctx context.Context, r io.Reader) (Blob, error) {
	chunk := Chunk{ID: rand.Text()}
	for {
		data, err := io.ReadAll(io.LimitReader(r, ChunkSize))
		switch {
		case err != nil:
			return Blob{}, err
		case chunk.Offset == 0 && len(data) < ChunkSize:
			return Blob{Data: data}, nil
		case len(data) == 0:
			return Blob{ID: chunk.ID}, nil
		}
		chunk.Data = data
		if _, err := Upload.Call(ctx, c, chunk); err != nil {
			return Blob{}, err
		}
		chunk.Offset += int64(len(data))
	}
}

// Open returns the bytes of a Blob.
func (c *Client) Open(ctx context.Context, b Blob) io.Reader {
	if b.ID == "" {
		return bytes.NewReader(b.Data)
	}
	var rest []byte
	next := Chunk{ID: b.ID}
	return readerFunc(func(p []byte) (int, error) {
		if len(rest) == 0 {
			chunk, err := Download.Call(ctx, c, next)
			if err != nil || len(chunk.Data) == 0 {
				return 0, cmp.Or(err, io.EOF)
			}
			rest = chunk.Data
			next.Offset += int64(len(rest))
		}
		n := copy(p, rest)
		rest = rest[n:]
		return n, nil
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
