# Wrong on purpose: 125 minutes comes out as 2h5m.
cat >lib/format_duration.sh <<'END'
# format_duration MINUTES prints a time such as "45m" or "2h05m".
format_duration() {
	if [ "$1" -lt 60 ]; then
		echo "${1}m"
	else
		echo "$(($1 / 60))h$(($1 % 60))m"
	fi
}
END
