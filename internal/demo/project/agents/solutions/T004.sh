cat >lib/route.sh <<'END'
# route FROM TO prints the stops on the way, in the order that a boat meets them.
route() (
	from=$(find_stop "$1") && to=$(find_stop "$2") || exit
	stops | awk -F'|' -v from="$from" -v to="$to" '
		{ name[NR] = $1 }
		$0 == from { first = NR }
		$0 == to { last = NR }
		END {
			step = first < last ? 1 : -1
			for (i = first; i != last + step; i += step) print name[i]
		}'
)
END
