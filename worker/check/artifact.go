package check

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/checkout"
)

const maxArtifact = 16 << 20

// ClearArtifacts deletes the files that the assertions read, so that only what
// the checks then write can satisfy them.
func ClearArtifacts(in *checkout.Checkout, as []task.Assertion) error {
	root, err := os.OpenRoot(in.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, a := range as {
		// What is missing, or lies beyond a link out of the checkout, cannot be read either.
		if _, err := root.Lstat(a.File); err != nil && !errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err := root.RemoveAll(a.File); err != nil {
			return fmt.Errorf("deleting %s before the checks: %w", a.File, err)
		}
	}
	return nil
}

// Assert judges an assertion. The result exits 0 or 1, and says what was found.
func Assert(in *checkout.Checkout, a task.Assertion) task.Result {
	r := task.Result{Command: a.String(), ExitCode: 1}
	var holds bool
	document, err := readArtifact(in.Dir, a.File)
	if err == nil {
		holds, r.Output, err = judge(a, document)
	}
	if err != nil {
		r.Output = err.Error()
	} else if holds {
		r.ExitCode = 0
	}
	digest := sha256.Sum256([]byte(r.Output))
	r.OutputSHA256 = hex.EncodeToString(digest[:])
	return r
}

func readArtifact(dir, name string) (value, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a pipe would wait for ever
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the checks did not write %s; a copy that was there before they ran does not count", name)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	data, err := io.ReadAll(io.LimitReader(f, maxArtifact+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxArtifact {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxArtifact>>20)
	}
	document, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", name, err)
	}
	return document, nil
}

// A value is decoded JSON, whose numbers are [json.Number].
type value = any

func decode(data []byte) (v value, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return v, nil
}
