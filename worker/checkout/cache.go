package checkout

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/towpath/towpath/worker/sandbox"
)

// cache returns the build cache of an agent, or else of this checkout's other
// commands. All of a user's projects share the two, so that a new one starts warm.
func (c *Checkout) cache(agent bool) string {
	if c.clean && !agent {
		return filepath.Join(c.yard.bounds.Caches, "verifier")
	}
	return filepath.Join(c.yard.bounds.Caches, "agent")
}

// cacheEnv returns the variables that send what build tools write to cache.
func cacheEnv(cache, home string) []string {
	env := []string{"XDG_CACHE_HOME=" + cache}
	for name, folder := range map[string]string{
		"GOCACHE": "go-build", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod",
		"npm_config_cache": "npm", "npm_config_devdir": "node-gyp", "YARN_CACHE_FOLDER": "yarn", "YARN_GLOBAL_FOLDER": "yarn-berry",
		"PNPM_HOME": "pnpm-home", "pnpm_config_store_dir": "pnpm-home/store", "pnpm_config_state_dir": "pnpm-home/state",
		"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "UV_TOOL_DIR": "uv-tools", "UV_PYTHON_INSTALL_DIR": "uv-python",
		"CARGO_HOME": "cargo",
	} {
		env = append(env, name+"="+filepath.Join(cache, folder))
	}
	// The user's own module cache serves as a proxy, so nothing is downloaded twice.
	gopath := cmp.Or(append(filepath.SplitList(goSetting("GOPATH")), filepath.Join(home, "go"))...)
	downloads := filepath.Join(cmp.Or(goSetting("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod")), "cache", "download")
	if proxy := goSetting("GOPROXY"); proxy != "" && isFolder(downloads) {
		own := url.URL{Scheme: "file", Path: downloads}
		env = append(env, "GOPROXY="+own.String()+","+proxy)
	}
	return env
}

// goSetting returns what the user has exported or given to `go env -w`, or else
// the default in their toolchain's go.env.
func goSetting(name string) string {
	written := func(file string) string {
		data, _ := os.ReadFile(file) // with no file, nothing is set
		_, rest, _ := strings.Cut("\n"+string(data), "\n"+name+"=")
		value, _, _ := strings.Cut(rest, "\n")
		return value
	}
	dir, _ := os.UserConfigDir()
	value := cmp.Or(os.Getenv(name), written(cmp.Or(os.Getenv("GOENV"), filepath.Join(dir, "go", "env"))))
	if program, err := exec.LookPath("go"); err == nil && value == "" {
		if program, err = filepath.EvalSymlinks(program); err == nil {
			return written(filepath.Join(program, "..", "..", "go.env"))
		}
	}
	return value
}

// furnishCache makes a cache, and links into it what tools keep beside their
// downloads: cargo's registry settings and the Pythons that uv has installed.
func (c *Checkout) furnishCache(cache string) error {
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return err
	}
	// Commands write here, so their links must not lead this process elsewhere.
	root, err := os.OpenRoot(cache)
	if err != nil {
		return err
	}
	defer root.Close()
	link := func(target, folder string) {
		if _, err := os.Stat(target); err == nil {
			// The link is usually there already; a tool that misses it will say so.
			_ = root.Mkdir(folder, 0o700)
			_ = root.Symlink(target, filepath.Join(folder, filepath.Base(target)))
		}
	}
	home := c.yard.bounds.Home
	cargo := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	link(filepath.Join(cargo, "credentials.toml"), "cargo")
	// Cargo itself finds a .cargo above the checkout, and would apply it twice.
	if filepath.Base(cargo) != ".cargo" || !sandbox.Within(c.Dir, filepath.Dir(cargo)) {
		link(filepath.Join(cargo, "config.toml"), "cargo")
		link(filepath.Join(cargo, "config"), "cargo")
	}
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
	pythons := cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), filepath.Join(data, "uv", "python"))
	installed, _ := os.ReadDir(pythons) // there may be none
	for _, e := range installed {
		if !strings.HasPrefix(e.Name(), ".") {
			link(filepath.Join(pythons, e.Name()), "uv-python")
		}
	}
	return nil
}
