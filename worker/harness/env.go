package harness

import (
	"maps"
	"slices"
	"strings"

	"github.com/towpath/towpath/internal/config"
)

// bills reports whether a variable can move a CLI from a flat-rate plan to
// paying by the token. The CLIs prefer these to a login, and do not say so.
func bills(name string) bool {
	switch name {
	case "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
		"CODEX_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY",
		"GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_API_KEY", "AZURE_OPENAI_API_KEY",
		"OPENCODE_API_KEY", "OPENROUTER_API_KEY", "AI_GATEWAY_API_KEY", "XAI_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY",
		"DEEPSEEK_API_KEY", "TOGETHER_API_KEY", "FIREWORKS_API_KEY", "CEREBRAS_API_KEY", "MOONSHOT_API_KEY":
		return true
	}
	return false
}

// enablesProvider reports whether opencode could take an entry of the environment
// as leave to use a paid provider. It knows too many providers to list.
func enablesProvider(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_API_TOKEN") || slices.Contains([]string{
		"HF_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT", "GOOGLE_VERTEX_PROJECT",
	}, name)
}

// BillingKeys returns the sorted names of the billing keys that have a value in env.
func BillingKeys(env []string) []string {
	var names []string
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); bills(name) && value != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// WithoutBillingKeys returns a copy of env that has no billing key.
func WithoutBillingKeys(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return bills(name)
	})
}

func environment(a config.Agent, inherited []string) []string {
	env := WithoutBillingKeys(inherited)
	if a.Metered {
		env = slices.Clone(inherited)
	} else if a.Harness == config.Opencode {
		env = slices.DeleteFunc(env, enablesProvider)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		env = append(env, name+"="+a.Env[name])
	}
	return env
}
