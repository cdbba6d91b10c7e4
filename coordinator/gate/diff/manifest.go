package diff

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/towpath/towpath/internal/lazy"
)

// The check parts of mixed files. Dependencies, even those for tests, are not among them.
var (
	pythonKeys  = lazy.MustCompile(`^(tool[.:])?(pytest|tox|testenv|coverage|nosetests)\b|^project\.entry-points\.pytest11|^tool\.hatch\.envs\..*\.scripts`)
	cargoKeys   = lazy.MustCompile(`^(test\.|profile\.test\.|package\.autotests$|(lib|bin)\.(test|doctest|harness)$)`)
	mavenPlugin = lazy.MustCompile(`(?s)<plugin>.*?</plugin>|<(?:skipTests|skipITs|test|testSourceDirectory|maven\.test\.[\w.]+|surefire\.[\w.]+)>[^<]*</[\w.]+>`)
	gradleStart = lazy.MustCompile(`(?m)^[ \t]*(?:test\s*[{.]|testing\s*\{|tasks\.test\b|tasks\.\w+\s*[(<]\s*["']?[tT]est\b|gradle\.startParameter)`)
	rustStart   = lazy.MustCompile(`(?m)^(?:#\[.*\]\s*)*?#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*test\b)|^[ \t]+#\[cfg\(test\)\]\s*mod\b`)
	rustItem    = lazy.MustCompile(`\b(?:mod|fn|use|struct|impl|const)\s+[\w:]+`)
	tableHead   = lazy.MustCompile(`^\s*\[\[?([\w.:"' -]+)\]\]?\s*(#.*)?$`)
	tableKey    = lazy.MustCompile(`^([\w."' -]+)=`)
)

const packageKeys = "jest vitest mocha ava tap nyc c8 jasmine"

// cutter returns what cuts a mixed file into parts, or nil for any other file.
func (r *Rules) cutter(file string) func(text string) (parts []part, ok bool) {
	switch name := path.Base(file); {
	case name == "pyproject.toml":
		return func(text string) ([]part, bool) { return tableParts(text, pythonKeys), isTOML(text) }
	case name == "setup.cfg":
		return func(text string) ([]part, bool) { return tableParts(text, pythonKeys), true }
	case name == "Cargo.toml":
		return func(text string) ([]part, bool) { return tableParts(text, cargoKeys), isTOML(text) }
	case name == "pom.xml":
		return mavenParts
	case in("build.gradle build.gradle.kts", name):
		return func(text string) ([]part, bool) { return blockParts(text, javaText, gradleStart, true) }
	case path.Ext(name) == ".rs":
		return func(text string) ([]part, bool) { return blockParts(text, rustText, rustStart, false) }
	case r.reach.scripts[file] && matches("Makefile makefile GNUmakefile *.mk", file):
		return func(text string) ([]part, bool) { return r.makeParts(file, text), true }
	}
	return nil
}

func isTOML(text string) bool {
	var tables map[string]any
	return toml.Unmarshal([]byte(text), &tables) == nil
}

// tableParts cuts TOML or INI by line, judging each by its table and key.
func tableParts(text string, checkKeys *lazy.Regexp) (parts []part) {
	plain := strings.NewReplacer(`"`, "", "'", "", " ", "")
	table, key := "", ""
	for line := range strings.Lines(text) {
		if m := tableHead.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			table, key = plain.Replace(m[1])+".", ""
		} else if m := tableKey.FindStringSubmatch(line); m != nil {
			key = plain.Replace(m[1])
		}
		check := checkKeys.MatchString(table + key)
		// Every table leaves a slot for check keys that only the other version has.
		parts = append(parts, part{key: table, text: line, check: check})
		if !check && key == "" && tableHead.MatchString(strings.TrimSpace(line)) {
			parts = append(parts, part{key: table, check: true})
		}
	}
	return parts
}

var mavenSlot = lazy.MustCompile(`</plugins>|</properties>`)

func mavenParts(text string) (parts []part, ok bool) {
	code := func(stretch string) {
		from := 0
		for _, m := range mavenSlot.FindAllStringIndex(stretch, -1) {
			parts = append(parts, part{text: stretch[from:m[0]]}, part{key: stretch[m[0]:m[1]], check: true})
			from = m[0]
		}
		parts = append(parts, part{text: stretch[from:]})
	}
	from := 0
	for _, m := range mavenPlugin.FindAllStringIndex(text, -1) {
		element, key := text[m[0]:m[1]], "</properties>"
		if strings.HasPrefix(element, "<plugin>") {
			if key = "</plugins>"; !strings.Contains(element, "surefire") && !strings.Contains(element, "failsafe") {
				continue
			}
		}
		code(text[from:m[0]])
		parts = append(parts, part{key: key, text: element, check: true})
		from = m[1]
	}
	code(text[from:])
	return parts, true
}

// blockParts cuts out each item that begins at start and runs to its closing
// brace or semicolon, or, with byLine, to the end of a line that opens no brace.
func blockParts(text string, lex *lazy.Regexp, start *lazy.Regexp, byLine bool) (parts []part, ok bool) {
	bare, search := blank(lex, text, true), blank(lex, text, false)
	from := 0
	for _, m := range start.FindAllStringIndex(search, -1) {
		if m[0] < from || strings.TrimSpace(bare[m[0]:m[1]]) == "" {
			continue
		}
		end, nesting := m[0], 0
		for ; end < len(bare); end++ {
			c := bare[end]
			nesting += bracket(c)
			if nesting < 0 || nesting == 0 && (c == '}' || c == ';' || byLine && c == '\n') {
				break
			}
		}
		if nesting != 0 {
			return nil, false
		}
		end = lineEnd(text, end)
		// A doc comment left without its item does not compile.
		for m[0] > from && strings.HasPrefix(strings.TrimSpace(text[lineStart(text, m[0]-1):m[0]]), "///") {
			m[0] = lineStart(text, m[0]-1)
		}
		parts = append(parts, part{text: text[from:m[0]]}, part{key: rustItem.FindString(bare[m[0]:end]), text: text[m[0]:end], check: true})
		from = end
	}
	return append(parts, part{text: text[from:]}), true
}

// object is a JSON object whose values are kept as written: the order of
// keys matters inside some, such as "exports".
type object map[string]json.RawMessage

// readPackage flattens a package.json: each script becomes a key with scriptPrefix.
func readPackage(text []byte) (object, bool) {
	keys, scripts := object{}, object{}
	if text != nil && (json.Unmarshal(text, &keys) != nil || keys == nil) {
		return nil, false
	}
	if raw, ok := keys["scripts"]; ok && json.Unmarshal(raw, &scripts) != nil {
		return nil, false
	}
	delete(keys, "scripts")
	for name, script := range scripts {
		keys[scriptPrefix+name] = script
	}
	return keys, true
}

const scriptPrefix = "scripts\x00"

// half returns the check keys of a package.json, or the others.
func half(keys object, check bool) object {
	kept := maps.Clone(keys)
	maps.DeleteFunc(kept, func(key string, _ json.RawMessage) bool {
		return check != (strings.HasPrefix(key, scriptPrefix) || in(packageKeys, key))
	})
	return kept
}

func writePackage(halves ...object) []byte {
	keys, scripts := map[string]any{}, object{}
	for _, half := range halves {
		for key, value := range half {
			if name, ok := strings.CutPrefix(key, scriptPrefix); ok {
				scripts[name], keys["scripts"] = value, scripts
			} else {
				keys[key] = value
			}
		}
	}
	if len(keys) == 0 {
		return nil
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(keys) // every value came from a successful decode
	return out.Bytes()
}

func splitPackage(f File) (checksOnly, codeOnly []byte) {
	before, okBefore := readPackage(f.Old)
	after, okAfter := readPackage(f.New)
	same := func(check bool) bool {
		return bytes.Equal(writePackage(half(before, check)), writePackage(half(after, check)))
	}
	switch {
	case !okBefore || !okAfter:
		return f.Old, f.Old
	case same(true):
		return f.Old, f.New
	case same(false):
		return f.New, f.Old
	}
	return writePackage(half(before, false), half(after, true)), writePackage(half(after, false), half(before, true))
}

// packageChecks lists, one a line, the runner settings of a package.json and
// the scripts that test.
func (r *Rules) packageChecks(file string, text []byte) string {
	keys, _ := readPackage(text)
	kept := half(keys, true)
	maps.DeleteFunc(kept, func(key string, _ json.RawMessage) bool {
		name, script := strings.CutPrefix(key, scriptPrefix)
		return script && !r.reach.targets[target{file, name}] && !in("pretest test posttest", name)
	})
	return strings.ReplaceAll(string(writePackage(kept)), ",\n", "\n")
}
