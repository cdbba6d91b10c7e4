package checkout

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// sweep removes all but the tracked files, and undoes what git does not see: a
// .git inside a tracked folder, permissions, and hard links to a file. A new
// folder has the mode fresh.
func sweep(root string, tracked []string, fresh fs.FileMode) error {
	isFile := make(map[string]bool, len(tracked))
	for _, name := range tracked {
		isFile[name] = true
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, seen := isFile[dir]; seen {
				break
			}
			isFile[dir] = false
		}
	}
	isFile["."] = false
	return fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		switch file, known := isFile[name]; {
		case !known || file == d.IsDir():
		case !file && info.Mode() != fresh:
			return os.Chmod(filepath.Join(root, name), fresh)
		case !file || asGitWrites(info, fresh.Perm()):
			return nil
		}
		if err := removeAll(filepath.Join(root, name)); err != nil || !d.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

func asGitWrites(file fs.FileInfo, executable fs.FileMode) bool {
	if stat, ok := file.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		return false
	}
	return file.Mode().Type() == fs.ModeSymlink || file.Mode() == executable || file.Mode() == executable&^0o111
}

// isFolder is false for a link to a folder.
func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// removeAll also removes read-only folders, such as a Go module cache's.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what this could not help
		}
		return nil
	})
	return os.RemoveAll(dir)
}
