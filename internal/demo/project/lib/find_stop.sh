# find_stop NAME prints that stop's record, and fails if there is none.
find_stop() {
	stops | NAME=$1 awk -F'|' '$1 == ENVIRON["NAME"] { print; found = 1 } END { exit !found }' && return
	printf 'canal: no stop is called %s\n' "$1" >&2
	return 1
}
