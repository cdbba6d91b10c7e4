cat >lib/format_duration.sh <<'END'
# format_duration MINUTES prints a time such as "45m" or "2h05m".
format_duration() {
	if [ "$1" -lt 60 ]; then
		echo "${1}m"
	else
		printf '%dh%02dm\n' $(($1 / 60)) $(($1 % 60))
	fi
}
END
