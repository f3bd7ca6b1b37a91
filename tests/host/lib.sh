# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the shell tests on the host share.

# shellcheck disable=SC2034 # for the tests
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
checks=0

fail() {
	echo "FAIL ${0##*/}: $*" >&2
	exit 1
}

# expect STATUS PATTERN COMMAND...: its output stays in $WORK/output.
expect() {
	local status=0

	"${@:3}" >"$WORK/output" 2>&1 || status=$?
	if ((status != $1)) || ! { [[ -z $2 ]] || grep -qE -- "$2" "$WORK/output"; }; then
		cat "$WORK/output" >&2
		fail "'${*:3}' exited $status; expected $1 and /$2/"
	fi
	checks=$((checks + 1))
}

# same WHAT EXPECTED ACTUAL
same() {
	[[ $2 == "$3" ]] || fail "$1: expected '$2', got '$3'"
	checks=$((checks + 1))
}

passed() {
	echo "ok ${0##*/}: $checks checks"
}

# The rest of the test needs Perfetto. Where there is none to be had, it is skipped, but not in CI.
need_perfetto() {
	local status=0

	"$ROOT/tests/host/trace/perfetto-ui" >/dev/null || status=$?
	((status)) || return 0
	[[ $status == 77 && -z ${CI-} ]] || fail "there is no Perfetto"
	echo "skip ${0##*/}: Perfetto's trace processor"
	passed
	exit
}
