package proof

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// LoadKeys keeps nothing in memory, so goroutines race exactly as processes do.
func TestFirstUsersAllGetTheSameKeys(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "keys")
	racers := make([]*Keys, 16)
	var wg sync.WaitGroup
	for i := range racers {
		wg.Go(func() { racers[i] = must(LoadKeys(dir)) })
	}
	wg.Wait()

	later := must(LoadKeys(dir))
	for _, k := range racers {
		if !bytes.Equal(k.PublicKey(), later.PublicKey()) || !bytes.Equal(k.TrustedRoot(), later.TrustedRoot()) {
			t.Fatal("a racer holds keys that are not the ones on disk")
		}
	}
	if files := must(os.ReadDir(dir)); len(files) != 1 {
		t.Errorf("the folder holds %v, want only the key file", files)
	}
	for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, keyFile): 0o600} {
		if got := must(os.Stat(path)).Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
}

func TestDamagedKeysAreKept(t *testing.T) {
	good := must(generateKeys())
	var flipped storedKeys
	if err := json.Unmarshal(good, &flipped); err != nil {
		t.Fatal(err)
	}
	flipped.Log = flip(flipped.Log, len(flipped.Log)-1)

	for _, data := range [][]byte{{}, []byte("{}"), good[:len(good)/2], must(json.Marshal(flipped))} {
		dir := t.TempDir()
		path := filepath.Join(dir, keyFile)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := LoadKeys(dir)
		wantError(t, err, path+" are damaged")
		if !bytes.Equal(must(os.ReadFile(path)), data) {
			t.Error("the damaged file was replaced")
		}
	}
}
