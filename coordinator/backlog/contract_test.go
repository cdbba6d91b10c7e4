package backlog_test

import (
	"fmt"
	"strings"
	"testing"
)

func block(yaml string) string { return "**Artifact assertions:**\n\n´´´yaml\n" + yaml + "\n´´´" }

func TestContracts(t *testing.T) {
	for text, want := range map[string]string{
		"**Claims:** fast, ´whole´\n**Assertions:**\n- ´./out/r.json: a.p99 lt 200 (fast)´\n- ´r.json: [0].b[*] exists´ (whole)\n- r.json: s equals \"a: b (c)\"\n\nFree text.":                                                                                        `[fast whole] [assert out/r.json: a.p99 lt 200 (fast) assert r.json: [0].b[*] exists (whole) assert r.json: s equals "a: b (c)"]`,
		"**Assertions:** ´r.json: a equals [1, 2] (x)´\n**Claims:**\n- x: holds, always":                                                                                                                                                                               `[x] [assert r.json: a equals [1,2] (x)]`,
		"**Claims:** x (measurement: a, b)\n\n" + block("- artifact: r.json\n  claim: x\n  assertions:\n  - {path: n, op: gte, value: 0.10000000000000000001}\n  - {path: d, op: equals, value: {k: [2027-01-02, '1', ~]}}\n  - {path: e, op: not_null, value: null}"): `[x] [assert r.json: n gte 0.10000000000000000001 (x) assert r.json: d equals {"k":["2027-01-02","1",null]} (x) assert r.json: e not_null (x)]`,
		block("- artifact: r.json\n  stage_order: [a, b, c]\n  stage_path: f[*]\n  must_reach: b"):                                                                                                                                                                     `[] [assert r.json: f[*] not_contains "a" assert r.json: f[*] not_contains "b"]`,
		block("- artifact: r.json\n  stage_order: [a, b, c]\n  stage_path: f[*]\n  must_not_fail_before: b"):                                                                                                                                                           `[] [assert r.json: f[*] not_contains "a"]`,
	} {
		b, err := read("## T1: x\n" + text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := fmt.Sprint(b.Entries[0].Claims, b.Entries[0].Assertions); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestMalformedContracts(t *testing.T) {
	const list = "**Assertions:**\n- "
	for text, want := range map[string]string{
		"**Claims:** fast":                                           "b.md:2: no assertion backs the claim fast",
		"**Claims:** it is fast":                                     `b.md:2: "it is fast" cannot name a claim`,
		"**Assertions:**":                                            "b.md:2: no assertion follows",
		list + "it works":                                            `b.md:3: "it works" is not an assertion`,
		list + "r.json: a exists (x)":                                `b.md:3: T1 makes no claim "x"`,
		list + "../r.json: a exists":                                 `b.md:3: "../r.json" is not a file in`,
		list + ".git/r: a exists":                                    `b.md:3: ".git/r" is not a file in`,
		list + "r.json: a..b exists":                                 `b.md:3: "a..b" is not a path`,
		list + "r.json: a[-1] exists":                                `b.md:3: "a[-1]" is not a path`,
		list + "r.json: a < 2":                                       `b.md:3: "<" is not an operator`,
		list + "r.json: a equals ok":                                 `b.md:3: "ok" is not a JSON value`,
		list + "r.json: a equals":                                    "b.md:3: equals takes a value",
		list + "r.json: a exists 1":                                  "b.md:3: exists takes no value",
		list + `r.json: a lt "2"`:                                    "b.md:3: lt takes a number",
		list + "r.json: a len_eq 1.5":                                "b.md:3: len_eq takes a whole number",
		block(""):                                                    "b.md:4: this block cannot be read: it is empty",
		block("- artifact: r.json"):                                  "b.md:5: nothing is asserted",
		block("- artifact: r\n  asserts: 1"):                         "b.md:6: this block cannot be read: field asserts not found;",
		block("- artifact: r\n  must_reach: z"):                      `b.md:5: the stage "z" needs`,
		block("- artifact: r\n  assertions:\n  - {path: a, op: is}"): `b.md:7: "is" is not an operator`,
	} {
		if _, err := read("## T1: x\n" + text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
