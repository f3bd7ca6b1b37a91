#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A priority-inheritance mutex is no way round a limit.
# lab: --exact --cpus 2
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

taskset -p 1 $$ >/dev/null
stage core
take actor cpu 1 want 0 fifo:80 work half-locked 10
check_free "with no limit"

for kind in core group; do
	# The kernel boosts an owner between nice levels too.
	stage $kind read/limit=100M
	take actor want 0 normal cpu 1 join $BATCH lock class nice:1 work user 10 work user 100
	check_eq "a nice 0 thread waits for the owner" 1 "$waits"
	check_rate "which is at nice 1, under a $kind's 100M" 100 5
	figure "a nice 1 owner under a $kind's 100M, KiB/s" "$rate"

	for cpu in 0 1; do
		stage $kind read/limit=70M
		take actor want $cpu fifo:80 cpu 1 join $BATCH work half-locked 10 work half-locked 100
		check_between "a FIFO loop on CPU $cpu waits for the hog's mutex, times" 1 110 "$waits"
		check_rate "which has it half of the time, under a $kind's 70M" 70 5
		figure "a hog boosted from CPU $cpu, under a $kind's 70M, KiB/s" "$rate"
	done
done

stage group read/protected_limit=10M
cue 200
cast section at "$start" enter nap 120
take actor want 0 normal cpu 1 join $BATCH lock class nice:1 at "$start" work user 10 work user 100
wait
check_rate "a nice 1 owner under a protected 10M" 10 5
