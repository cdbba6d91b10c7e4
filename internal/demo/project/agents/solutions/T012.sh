insert_before canal '"cmd_$name" "$@"' 'if ! command -v "cmd_$name" >/dev/null; then
	echo "canal: no command is called $name" >&2
	exit 2
fi'
