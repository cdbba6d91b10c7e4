# As far as the agent gets before it is throttled.
cat >lib/cmd_trip.sh <<'END'
# canal trip FROM TO MINUTES puts a whole trip on one page.
cmd_trip() {
	[ $# -eq 3 ] || { echo "usage: canal trip FROM TO MINUTES" >&2; return 2; }
	cmd_plan "$1" "$2" || return
}
END
