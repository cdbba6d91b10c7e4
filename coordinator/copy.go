package coordinator

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/towpath/towpath/internal/api"
	"github.com/towpath/towpath/internal/task"
)

// copied is the last archive of the files that `copy` names.
type copied struct {
	headers []tar.Header
	blob    api.Blob
}

// archive packs the files in the user's work tree that the patterns name. A
// pattern that names nothing is no error: not every machine has each file.
func (s *spool) archive(patterns []string) (api.Blob, error) {
	headers, err := listFiles(os.DirFS(s.repo), patterns)
	if err != nil || len(headers) == 0 {
		return api.Blob{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.copied; reflect.DeepEqual(headers, last.headers) &&
		(last.blob.ID == "" || os.Chtimes(filepath.Join(s.dir, last.blob.ID), time.Now(), time.Now()) == nil) {
		return last.blob, nil
	}
	blob, err := s.write(func(w io.Writer) error {
		archive := tar.NewWriter(w)
		for _, h := range headers {
			data, err := os.ReadFile(filepath.Join(s.repo, h.Name))
			if err != nil {
				return err
			}
			if err := archive.WriteHeader(&tar.Header{Name: h.Name, Mode: h.Mode, Size: int64(len(data))}); err != nil {
				return err
			}
			if _, err := archive.Write(data); err != nil {
				return err
			}
		}
		return archive.Close()
	})
	if err != nil {
		return api.Blob{}, fmt.Errorf("reading the files that `copy` names: %w", err)
	}
	s.copied = copied{headers, blob}
	return blob, nil
}

func listFiles(root fs.FS, patterns []string) ([]tar.Header, error) {
	var headers []tar.Header
	var size int64
	visit := func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.Name() == ".git" && d.IsDir() {
			return fs.SkipDir
		}
		// A link is copied as the file that it points to.
		if info, err := fs.Stat(root, path); err == nil && info.Mode().IsRegular() && !task.Covers(".git", path) {
			headers = append(headers, tar.Header{Name: path, Mode: int64(info.Mode().Perm()), Size: info.Size(), ModTime: info.ModTime()})
			size += info.Size()
		}
		if size > api.MaxUpload {
			return task.Refuse(task.BadInput, "the files that `copy` names are larger than %d MiB; make them in `setup` instead", api.MaxUpload>>20)
		}
		return nil
	}
	for _, pattern := range patterns {
		err := doublestar.GlobWalk(root, pattern, func(path string, _ fs.DirEntry) error { return fs.WalkDir(root, path, visit) })
		if err != nil {
			return nil, err
		}
	}
	return headers, nil
}
