# canal stops lists the stops with their mileposts.
cmd_stops() {
	stops | awk -F'|' '{ printf "%5.1f  %s\n", $2, $1 }'
}
