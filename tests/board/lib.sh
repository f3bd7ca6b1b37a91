# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the host tests of the board parts share.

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

passed() {
	echo "ok ${0##*/}: $checks checks"
}
