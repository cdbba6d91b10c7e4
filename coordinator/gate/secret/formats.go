package secret

import (
	"math"
	"strings"
	"unicode"

	"github.com/towpath/towpath/internal/lazy"
)

// format is one shape of credential.
type format struct {
	kind    string
	clues   []string     // in lower case; a line with none skips the pattern
	pattern *lazy.Regexp // its last group is the value
	real    func(match []string) bool
}

func token(kind, clues, pattern string) format {
	return format{kind, strings.Fields(clues), lazy.MustCompile(`\b(` + pattern + `)`), func(m []string) bool {
		return !placeholder.MatchString(m[1]) && entropy(m[1]) >= 3 && !counts(m[1]) && (changes(m[1]) >= 3 || m[1] == strings.ToUpper(m[1]))
	}}
}

// formats has the more specific first: a value takes the first kind that fits.
var formats = []format{
	token("AWS access key", "akia asia", `(?:AKIA|ASIA)[A-Z0-9]{16}\b`),
	token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}`),
	token("GitLab token", "glpat- glrt- gldt- glptt-", `gl(?:pat|rt|dt|ptt)-[\w-]{20,}`),
	token("Slack token", "xox xapp-", `(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{20,}`),
	token("Slack webhook", "hooks.slack.com", `hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`),
	token("Stripe live key", "k_live_", `[sr]k_live_[A-Za-z0-9]{20,}`),
	token("Anthropic key", "sk-ant-", `sk-ant-[a-z]+\d\d-[\w-]{32,}`),
	token("OpenAI key", "sk-", `sk-(?:proj|svcacct|admin)-[\w-]{40,}|sk-[A-Za-z0-9]{40,}`),
	token("Google key", "aiza gocspx-", `AIza[\w-]{35}|GOCSPX-[\w-]{28}`),
	token("npm token", "npm_", `npm_[A-Za-z0-9]{36,}`),
	token("PyPI token", "pypi-age", `pypi-AgE[\w-]{50,}`),
	{"password in a URL", []string{"://"}, lazy.MustCompile(`://[^\s:/@"']*:([^\s/@"']+)@[\w\[]`), func(m []string) bool {
		return random(m[1], 10)
	}},
	{
		"assigned secret", strings.Fields("key secret token passw pwd credential"),
		lazy.MustCompile(`(?i)([\w.-]*(?:key|secret|token|passw(?:or)?d|pwd|credential)\w*)["'\]]*(?:\s*:\s*&?str(?:ing)?|\s+string)?\s*(?::=|=>|=|:)\s*(["'` + "`" + `]?)([\w+/=.~!@#$%^&*-]{12,}[(\[]?)`),
		assigned,
	},
}

var (
	placeholder = lazy.MustCompile(`(?i)example|sample|dummy|placeholder|change_?me|redacted|your[_-]|fake|notreal|xxxxx|\*\*\*|\.\.\.`)
	dummy       = lazy.MustCompile(`(?i)t[e3]st|p[a@4]ssw|s[e3]cr[e3]t|hunter2|mock|^[$%<{@/.]|[{}<>(\[]|^sha\d+[-=]|^pk_|^0x`)
	uuid        = lazy.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	hexadecimal = lazy.MustCompile(`^(?:[0-9a-f]+|[0-9A-F]+)$`)
	words       = lazy.MustCompile(`[A-Z]?[a-z]{3,}|(19|20)\d\d`)
	harmless    = lazy.MustCompile(`(?i)pub|cache|hash|sum$|digest|sha\d|fingerprint|etag|idempot|page|next|cursor|site_?key|id$|name$|path$|file$|url$|keyword|tokeni[sz]|test|fake|dummy|mock|example`)
	credential  = lazy.MustCompile(`(?i)secret|passw|pwd|(api|access|auth|private|signing|encryption|master)[_.-]?(key|token)|_token`)
	keyHeader   = lazy.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----`)
	keyLine     = lazy.MustCompile(`[A-Za-z0-9+/]{40,}={0,2}`)
)

func assigned(m []string) bool {
	name, quoted, value := m[1], m[2] != "", m[3]
	switch {
	case harmless.MatchString(name), !quoted && strings.Contains(value, "."):
		return false
	case hexadecimal.MatchString(value):
		// Under a vague name such as "key", hex is far more often a hash.
		return credential.MatchString(name) && random(value, 32)
	case credential.MatchString(name):
		return random(value, 14)
	}
	return random(value, 24)
}

// random reports whether a value looks generated rather than written.
func random(value string, length int) bool {
	if len(value) < length || placeholder.MatchString(value) || dummy.MatchString(value) || uuid.MatchString(value) || counts(value) {
		return false
	}
	if hexadecimal.MatchString(value) {
		return entropy(value) >= 3
	}
	inWords := len(strings.Join(words.FindAllString(value, -1), ""))
	return entropy(value) >= min(3.8, 0.8*math.Log2(float64(len(value)))) && inWords*10 < len(value)*6 && changes(value)*10 >= len(value)*3
}

// changes counts the steps between lower case, upper case and digits.
func changes(value string) (n int) {
	last := 0
	for _, c := range value {
		class := 0
		switch {
		case unicode.IsLower(c):
			class = 1
		case unicode.IsUpper(c):
			class = 2
		case unicode.IsDigit(c):
			class = 3
		}
		if class != last && class != 0 && last != 0 {
			n++
		}
		last = class
	}
	return n
}

// counts reports whether a value holds a run such as "1234567" or "abcdefg".
func counts(value string) bool {
	run := 1
	for i := 1; i < len(value); i++ {
		if value[i] != value[i-1]+1 {
			run = 0
		}
		if run++; run == 7 {
			return true
		}
	}
	return false
}

// entropy is in bits per byte.
func entropy(value string) (bits float64) {
	var seen [256]int
	for i := range len(value) {
		seen[value[i]]++
	}
	for _, n := range seen {
		if n > 0 {
			share := float64(n) / float64(len(value))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// keyBody returns the text from a key's header up to its footer, or "" if that is no key.
func keyBody(rest string) string {
	body, _, _ := strings.Cut(rest, "-----")
	body = strings.TrimSpace(body)
	if line := keyLine.FindString(body); entropy(line) < 3 || placeholder.MatchString(line) {
		return ""
	}
	return body
}
