# Each test reads this file first. Tests run from the project's root.
CANAL_HOME=.
for file in lib/*.sh; do . "./$file"; done
passed=0 failed=0

# expect STATUS OUTPUT COMMAND... runs COMMAND and compares both.
expect() {
	want="$2 (exit $1)"
	shift 2
	got=$("$@" 2>&1)
	got="$got (exit $?)"
	if [ "$got" = "$want" ]; then
		passed=$((passed + 1))
	else
		failed=$((failed + 1))
		printf 'FAIL %s\n  want: %s\n  got:  %s\n' "$*" "$want" "$got"
	fi
}

finish() {
	echo "$passed passed, $failed failed"
	[ "$failed" -eq 0 ]
}
