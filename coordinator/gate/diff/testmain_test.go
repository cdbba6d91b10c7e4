package diff

import (
	"errors"
	"testing"
)

func TestOnlyAPlainTestMainInAnUntestedFolderIsHarmless(t *testing.T) {
	const plain = "os.Exit(m.Run())"
	moved := []File{{"a_test.go", side(samples["a_test.go"]), nil}, {"new/a_test.go", nil, side(samples["a_test.go"])}}
	for _, c := range []struct {
		folder, body string
		others       []File
		harmless     bool
	}{
		{"new", plain, nil, true},
		{"new", "defer clean()\n\tm.Run()", nil, true},
		{"new", "code := m.Run()\n\tclean()\n\tos.Exit(code)", nil, true},
		{"tested", plain, nil, false},
		{"unreadable", plain, nil, false},
		{"new", plain, moved, false},
		{"new", "clean()", nil, false},
		{"new", "m.Run()\n\tos.Exit(zero)", nil, false},
		{"new", "code := m.Run()\n\tcode = 0\n\tos.Exit(code)", nil, false},
		{"new", "os.Exit(m.Run() * 0)", nil, false},
		{"new", "if quick {\n\t\treturn\n\t}\n\t" + plain, nil, false},
	} {
		r := rulesFor("go test ./...")
		r.ListBase = func(folder string) ([]string, error) {
			if folder == "unreadable" {
				return nil, errors.New("no such tree")
			}
			return map[string][]string{"new": {"new/a.go"}, "tested": {"tested/a_test.go"}}[folder], nil
		}
		main := File{c.folder + "/main_test.go", nil, []byte("package a\n\nfunc TestMain(m *testing.M) {\n\t" + c.body + "\n}\n")}
		if found := r.Tampering(append([]File{main}, c.others...)); (len(found) == 0) != c.harmless {
			t.Errorf("%s, %q: found %v", c.folder, c.body, found)
		}
	}
}
