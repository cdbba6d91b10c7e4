cat >lib/moorings.sh <<'END'
# moorings FROM TO MINUTES prints where each day ends, cruising for at most
# MINUTES a day. Every day reaches at least the next stop.
moorings() (
	way=$(route "$1" "$2") || exit
	echo "$way" | {
		read -r morning
		reached=$morning
		while read -r stop; do
			if [ "$reached" != "$morning" ] && [ "$(cruising_minutes "$morning" "$stop")" -gt "$3" ]; then
				echo "$reached"
				morning=$reached
			fi
			reached=$stop
		done
		echo "$reached"
	}
)
END
