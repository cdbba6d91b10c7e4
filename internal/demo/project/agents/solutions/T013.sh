# Only the rest: this fails unless the throttled attempt's work is in the checkout.
insert_before lib/cmd_trip.sh '}' '	echo "Water: $(cmd_water "$1" "$2" | paste -sd, - | sed "s/,/, /g")"
	echo "Moor at: $(moorings "$@" | paste -sd, - | sed "s/,/, /g")"'
