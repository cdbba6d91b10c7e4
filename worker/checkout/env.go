package checkout

import (
	"cmp"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/towpath/towpath/internal/git"
	"github.com/towpath/towpath/internal/lazy"
	"github.com/towpath/towpath/internal/task"
	"github.com/towpath/towpath/worker/harness"
)

// Each project's ports are one of these blocks, which lie below the ports that
// systems hand out by themselves.
const (
	firstPort    = 12000
	blocks       = 20
	blockSize    = 1000
	portsPerSlot = 10
)

// Recipe returns the recipe that the checkout was made by.
func (c *Checkout) Recipe() task.Recipe { return c.contents.Recipe }

// OwnEnv returns the variables that are particular to this checkout.
func (c *Checkout) OwnEnv() map[string]string {
	block := int(crc32.ChecksumIEEE([]byte(c.yard.dir)) % blocks)
	own := map[string]string{
		"TOWPATH_SLOT": strconv.Itoa(c.Slot),
		"TOWPATH_PORT": strconv.Itoa(firstPort + block*blockSize + (c.Slot-1)*portsPerSlot),
	}
	if t := c.Tenant; t != nil {
		own["TOWPATH_TASK"], own["TOWPATH_ATTEMPT"] = string(t.Task), strconv.Itoa(t.Attempt)
	}
	env := maps.Clone(own)
	for name, value := range c.contents.Recipe.Env {
		env[name] = variable.ReplaceAllStringFunc(value, func(ref string) string {
			name := ref[2 : len(ref)-1]
			return cmp.Or(own[name], os.Getenv(name))
		})
	}
	return env
}

// variable is the only form that a value under [env] expands, so that a
// password may hold a dollar sign.
var variable = lazy.MustCompile(`\$\{\w+\}`)

// AgentEnv returns the whole environment for an agent in the checkout.
func (c *Checkout) AgentEnv() []string { return c.env(os.Environ(), true) }

// Env returns the whole environment for set-up and checks. They run an agent's
// code, so they too get a billing key only if [env] names it.
func (c *Checkout) Env() []string { return c.env(harness.WithoutBillingKeys(os.Environ()), false) }

func (c *Checkout) env(inherited []string, agent bool) []string {
	env := slices.DeleteFunc(git.Environ(inherited), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"TOWPATH_STATE", "TOWPATH_ACTOR", "TOWPATH_JOIN", "TOWPATH_TASK", "TOWPATH_ATTEMPT"}, name)
	})
	if b := c.yard.bounds; !b.Off {
		env = slices.DeleteFunc(env, func(v string) bool { return isCredential(v, agent) })
		env = append(env, cacheEnv(c.cache(agent), b.Home)...)
	}
	env = append(env, "GIT_CEILING_DIRECTORIES="+c.home)
	for name, value := range c.OwnEnv() {
		env = append(env, name+"="+value)
	}
	return append(env, harness.SandboxVariable+"="+string(c.Confinement()))
}

// isCredential reports whether an entry of the environment gives what the
// sandbox hides on disk.
func isCredential(entry string, agent bool) bool {
	switch name, _, _ := strings.Cut(entry, "="); name {
	case "SSH_AUTH_SOCK", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS",
		"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITLAB_TOKEN",
		"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET", "VAULT_TOKEN":
		return true
	case "CLAUDE_CODE_OAUTH_TOKEN":
		return !agent
	}
	return false
}
