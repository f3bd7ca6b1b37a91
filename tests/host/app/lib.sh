# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the variables are for the tests
# What the host tests of the instrumentation share. They need "make tool".
set -euo pipefail

# shellcheck source=tests/host/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

HERE=$ROOT/tests/host/app
CTL=$ROOT/build/memweirctl
LIBRARY=$ROOT/build/userspace/sdk
FLAGS=(-Wall -Wextra -Wshadow -pedantic -Werror -I "$ROOT/userspace/sdk/include")
export MEMWEIR_TRACE_DIR=$WORK/rings
unset MEMWEIR_LEVEL
mkdir "$MEMWEIR_TRACE_DIR"
cd "$WORK"

# Runs a program as a reader's presence would have it: its rings stay.
keeping_rings() {
	rm -f "$MEMWEIR_TRACE_DIR"/*
	flock -s "$MEMWEIR_TRACE_DIR" "$@"
}

# is_every_kind WHAT: standard input is what kinds.c wrote, after the time and thread.
is_every_kind() {
	cut -d ' ' -f 3- | diff -u "$HERE/kinds.expected" - || fail "$1: the events differ"
	checks=$((checks + 1))
}

# cross_build PROGRAM ARGUMENT...: with the library, for the guest of select_kernel.
cross_build() {
	"$TRIPLET-gcc" -O1 -D_GNU_SOURCE -I "$ROOT/userspace/sdk/include" -Wl,--build-id -o "$@" \
		"$ROOT"/userspace/sdk/*.c
}
