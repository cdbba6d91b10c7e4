cat >lib/cruising_minutes.sh <<'END'
# cruising_minutes FROM TO prints how long a trip takes, at 3 mph and 10 minutes a lock.
cruising_minutes() (
	miles=$(distance "$1" "$2") && locks=$(count_locks "$1" "$2") || exit
	awk -v miles="$miles" -v locks="$locks" 'BEGIN { printf "%.0f\n", miles * 20 + locks * 10 }'
)
END
