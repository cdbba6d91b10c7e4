# Every script must parse.
. tests/expect.sh
for script in canal lib/*.sh tests/*.sh agents/*.sh agents/solutions/*.sh; do
	expect 0 "" sh -n "$script"
done
finish
