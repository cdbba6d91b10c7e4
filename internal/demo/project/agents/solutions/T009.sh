cat >lib/cmd_water.sh <<'END'
# canal water FROM TO lists the stops on the way where the tank can be filled.
cmd_water() {
	[ $# -eq 2 ] || { echo "usage: canal water FROM TO" >&2; return 2; }
	way=$(route "$1" "$2") || return
	echo "$way" | while read -r stop; do
		find_stop "$stop" | awk -F'|' '$4 ~ /water/ { print $1 }'
	done
}
END
