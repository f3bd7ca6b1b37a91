# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Checks for guest tests: ". /lib/test.sh". A failed check is recorded and the
# script goes on. The tally is a file, so checks in subshells count too.

test_tally=${TEST_TALLY:-/run/tally.$$}
: >"$test_tally"
test_fault=
# shellcheck disable=SC2034 # for the names of figures
PROFILE=$([ -n "${QUIET-}" ] && echo quiet || echo Debian)

# On standard error, where a command substitution cannot swallow it.
test_record() {
	[ "$1" != FAIL ] || [ -z "$test_fault" ] || set -- xfail "$2; $test_fault"
	printf '  %-4s %s\n' "$1" "$2" >&2
	echo "$1" >>"$test_tally"
}

# check WHAT COMMAND...: COMMAND succeeds. Its output is shown if it does not.
check() {
	local what="$1" output

	shift
	output=$(mktemp /run/output.XXXXXX)
	if [ $# -gt 0 ] && "$@" >"$output" 2>&1; then
		test_record ok "$what"
	else
		test_record FAIL "$what: '$*' gave status $?"
		sed 's/^/       /' "$output"
	fi
	rm -f "$output"
}

# check_eq WHAT EXPECTED ACTUAL
check_eq() {
	if [ $# -eq 3 ] && [ "$2" = "$3" ]; then
		test_record ok "$1"
	else
		test_record FAIL "$1: expected '$2', got '${3-}'"
	fi
}

# check_silent WHAT COMMAND...: COMMAND succeeds, and prints nothing.
check_silent() {
	local what="$1"

	shift
	check_eq "$what" "" "$("$@" 2>&1 || echo "status $?")"
}

# check_between WHAT LOW HIGH ACTUAL: integers, both bounds included.
check_between() {
	if [ $# -eq 4 ] && [ "$4" -ge "$2" ] 2>/dev/null && [ "$4" -le "$3" ]; then
		test_record ok "$1: $4 (in $2..$3)"
	else
		test_record FAIL "$1: '${4-}' is not in $2..$3"
	fi
}

# known_fault CAUSE CHECK...: a failure of that check is printed, and does not fail the test.
known_fault() {
	test_fault=$1
	shift
	"$@"
	test_fault=
}

# take COMMAND...: sets the NAME=NUMBER words that it prints. If it fails or prints none, so
# does the test, which would otherwise judge the values of an earlier command.
take() {
	local said

	said=$("$@") || said="status $?"
	case $said in
	[a-z]*=*) eval "$said" ;;
	*) test_record FAIL "'$*' gave no figures: $said" ;;
	esac
}

# figure WHAT NUMBER: tests/guest/run gives its least and most over all phases.
figure() {
	case $2 in
	'' | *[!0-9.-]*) test_record FAIL "$1: '$2' is no figure" ;;
	*) test_record fig "$1: $2" ;;
	esac
}

# skip WHAT WHY
skip() {
	test_record skip "$1: $2"
}

# Gives a script that runs by itself a failing status.
test_exit() {
	local status=$?

	[ "$status" -ne 0 ] || [ -n "${TEST_TALLY-}" ] ||
		{ grep -q ok "$test_tally" && ! grep -q FAIL "$test_tally"; } || status=1
	exit "$status"
}
trap test_exit EXIT
