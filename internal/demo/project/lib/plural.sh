# plural COUNT NOUN prints a count with its noun, such as "3 locks".
plural() {
	echo "$1 ${2}s"
}
