cat >lib/cmd_plan.sh <<'END'
# canal plan FROM TO sums up a trip in one line.
cmd_plan() {
	[ $# -eq 2 ] || { echo "usage: canal plan FROM TO" >&2; return 2; }
	minutes=$(cruising_minutes "$1" "$2") || return
	miles=$(plural "$(distance "$1" "$2")" mile)
	locks=$(plural "$(count_locks "$1" "$2")" lock)
	echo "$miles, $locks, about $(format_duration "$minutes")"
}
END
