#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Debt belongs to the task that made it: light tasks do not wait for a hog's.
# lab: --exact --cpus 2 --quiet
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

# beside_faults MS PERIOD_US KIB: a FIFO 90 loop, while new processes fault on its CPU.
beside_faults() {
	cue 200
	cast light cpu 1 class fifo:90 at "$start" steps "$@"
	take actor at $((start + 2)) cpu 1 work children "$1"
	wait
	heard light
}

# beside_hog CLASS PERIOD_US KIB: and beside sections of 20 ms, 30 times a second.
beside_hog() {
	cue 200
	cast sections at $((start + 5)) sections 66 20 13
	cast hog cpu 1 join $BATCH at "$start" work user 66
	cast light cpu 1 join $BATCH class "$1" at "$start" steps 66 "$2" "$3"
	wait
	heard hog
	heard light
}

taskset -p 1 $$ >/dev/null
for kib in 8 16; do
	stage core
	beside_faults 20 1013 $kib
	control=$worst
	check_between "$kib KiB a step, no limit, worst step, us" 1 1000 "$control"
	for limit in 100M 20M; do
		stage core read/limit=$limit
		beside_faults 60 1013 $kib
		check_worst "$kib KiB a step, beside faults under $limit" "$control" 100
		check_held "  the faults"
	done
done

# check_light WHAT MARGIN CLASS PERIOD_US KIB
check_light() {
	local what="$1" margin="$2" kind

	shift 2
	stage core
	beside_hog "$@"
	control=$worst
	check_between "$what, no limit, worst step, us" 1 10000 "$control"
	for kind in core group; do
		stage $kind read/protected_limit=22M write/protected_limit=22M
		beside_hog "$@"
		check_worst "$what, a $kind's protected 22M" "$control" "$margin"
		check_held "  the hog"
	done
}

check_light "FIFO 40 at 4 MiB/s" 100 fifo:40 2003 8
check_light "64 KiB each 7 ms" 5000 normal 7003 64

# The crowd weighs as one task, so that any wait is the module's and not the scheduler's.
echo +cpu >$G/cgroup.subtree_control
stage core read/limit=100M
extra cpu 1 join $BATCH crowd 400 go say nap 20000
usleep 100000
check_held "400 hogs"
for command in status clear; do
	take actor cpu 1 run memweirctl $command
	check_eq "$command beside them succeeds" 0 "$status"
	check_between "  and takes, ms" 0 500 "$took"
	figure "$command beside 400 hogs, ms" "$took"
done
dismiss
