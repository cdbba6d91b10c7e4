cat >lib/distance.sh <<'END'
# distance FROM TO prints the miles between two stops.
distance() (
	ends=$(find_stop "$1" && find_stop "$2") || exit
	echo "$ends" | awk -F'|' '{ miles = $2 - miles } END { print (miles < 0 ? -miles : miles) }'
)
END
