package proof

import (
	"os"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"
)

func written(t *testing.T, e Export) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new", "export")
	if err := e.Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestExportRoundTrip(t *testing.T) {
	want := signAt(t, newKeys(t), example(), 0)
	dir := written(t, want)
	if got := must(ReadExport(dir)); !reflect.DeepEqual(got, want) {
		t.Errorf("read %s, want %s", got, want)
	}
	if err := os.Remove(filepath.Join(dir, "coordinator.pub")); err != nil {
		t.Fatal(err)
	}
	want.PublicKey = nil
	if got := must(ReadExport(dir)); !reflect.DeepEqual(got, want) {
		t.Errorf("without the public key: read %s, want %s", got, want)
	}
}

func TestReadExportRefuses(t *testing.T) {
	e := signAt(t, newKeys(t), example(), 0)
	for _, name := range []string{"proof.sigstore.json", "change.patch", "trusted_root.json"} {
		dir := written(t, e)
		path := filepath.Join(dir, name)
		refused := func(spoiling error, want string) {
			t.Helper()
			if spoiling != nil {
				t.Fatal(spoiling)
			}
			_, err := ReadExport(dir)
			wantError(t, err, name+want)
		}
		refused(os.Truncate(path, 1<<30+1), " is larger than")
		refused(os.Remove(path), ": no such file")
		refused(syscall.Mkfifo(path, 0o600), " is not a regular file")
	}
}
