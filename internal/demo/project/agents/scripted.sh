# A SCRIPTED agent: it stands in for a coding agent, and no model runs. It
# ignores the packet and applies the solution that was prepared for the task.
#
# An attempt may start from what an earlier one left, so every solution is
# right whether or not it has been applied before.
set -eu
cat >/dev/null

solution=agents/solutions/$TOWPATH_TASK.sh
mistake=agents/solutions/$TOWPATH_TASK.wrong.sh
part=agents/solutions/$TOWPATH_TASK.part.sh
if [ ! -f "$solution" ]; then
	echo "scripted agent: no solution is prepared for $TOWPATH_TASK; add a real agent to towpath.toml" >&2
	exit 1
fi
if [ "$TOWPATH_ATTEMPT" = 1 ] && [ -f "$mistake" ]; then
	solution=$mistake
fi
if [ "$TOWPATH_ATTEMPT" = 1 ] && [ -f "$part" ]; then
	. "./$part"
	echo "scripted agent: applied $part, and now plays at having hit a rate limit"
	echo '{"retry_after_s": 8}'
	exit 75
fi

# insert_before FILE LINE TEXT puts TEXT above LINE, unless FILE has it already.
insert_before() {
	case $(cat "$1") in *"$3"*) return ;; esac
	edited=$(LINE=$2 TEXT=$3 awk '$0 == ENVIRON["LINE"] { print ENVIRON["TEXT"] } { print }' "$1")
	printf '%s\n' "$edited" >"$1"
}

echo "scripted agent: applying $solution"
sleep 0.3 2>/dev/null || sleep 1 # POSIX promises only whole seconds
. "./$solution"

# It has run no test. towpath does not take its word.
echo "Done, all tests pass"
