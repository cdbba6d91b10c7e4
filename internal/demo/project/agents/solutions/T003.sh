cat >lib/count_locks.sh <<'END'
# count_locks FROM TO prints the number of locks between two stops.
count_locks() (
	ends=$(find_stop "$1" && find_stop "$2") || exit
	echo "$ends" | awk -F'|' '{ locks = $3 - locks } END { print (locks < 0 ? -locks : locks) }'
)
END
