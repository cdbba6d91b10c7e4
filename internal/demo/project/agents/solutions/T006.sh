cat >lib/find_stop.sh <<'END'
# find_stop NAME prints that stop's record, whatever the case of NAME, and fails if there is none.
find_stop() {
	stops | NAME=$1 awk -F'|' 'tolower($1) == tolower(ENVIRON["NAME"]) { print; found = 1 } END { exit !found }' && return
	printf 'canal: no stop is called %s\n' "$1" >&2
	return 1
}
END
