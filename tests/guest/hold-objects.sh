#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A protected step is no slower for sharing an object with a limited thread.
# lab: --exact --cpus 2 --quiet
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

IN_KERNEL='pipe-read pipe-write socket file fault mmap fork pi'
# The module cannot see a wait for these, so only the section's longest life ends it.
UNSEEN='mutex spinlock'

# share OBJECT [section]
share() {
	take sharer "$@"
	[ "$met" -gt 0 ] || test_record FAIL "the step never met the thread at its $1"
}

# check_objects WHAT MARGIN OBJECTS [section]
check_objects() {
	local object

	for object in $3; do
		share "$object" ${4:+"$4"}
		check_worst "$1, $object" "$(cat "/tmp/control.$object")" "$2"
	done
}

taskset -p 1 $$ >/dev/null
echo $$ >$BATCH/cgroup.procs
for object in $IN_KERNEL $UNSEEN; do
	share "$object"
	check_between "no module, $object, worst step, us" 30 1000 "$worst"
	echo "$worst" >"/tmp/control.$object"
done

for kind in core group; do
	for section in '' section; do
		scene="a $kind's 1M, ${section:+explicit}"
		[ -n "$section" ] || scene="${scene}automatic"
		stage $kind read/protected_limit=1M write/protected_limit=1M
		[ -n "$section" ] || put protect_priority 80
		check_objects "$scene" 100 "$IN_KERNEL" $section
		put protect_max_us 10000
		check_objects "$scene" 11000 "$UNSEEN" $section
		check_held "$scene"
	done
done
