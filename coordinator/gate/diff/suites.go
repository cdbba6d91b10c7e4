package diff

import (
	"path"
	"slices"
	"strings"
)

// NewSuites returns a glob for each Go package that a check names, that the base
// lacks, and that has nothing but tests. With its files taken away `go test` fails
// for want of the folder, whatever the other packages do. Each package's tests
// are a program of their own, so leaving these in sways no other.
func (r *Rules) NewSuites(checks []string, files []File) (globs []string) {
	for word := range strings.FieldsSeq(strings.Join(checks, " ")) {
		folder, ok := strings.CutPrefix(word, "./")
		if folder = path.Clean(strings.TrimSuffix(folder, "...")); !ok || r.ListBase == nil {
			continue
		}
		inside := slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !strings.HasPrefix(f.Path, folder+"/") })
		if len(inside) == 0 || slices.ContainsFunc(inside, func(f File) bool { return !matches("*_test.go testdata/**", f.Path) }) {
			continue
		}
		if base, err := r.ListBase(folder); err == nil && len(base) == 0 {
			globs = append(globs, folder+"/**")
		}
	}
	return globs
}
