cat >lib/plural.sh <<'END'
# plural COUNT NOUN prints a count with its noun, such as "3 locks".
plural() {
	case $1 in
	1) echo "1 $2" ;;
	*) echo "$1 ${2}s" ;;
	esac
}
END
