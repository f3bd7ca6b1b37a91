#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A group's protected limit cuts its traffic in the kernel too, and kernel threads' is shown.
# lab: --dram --cpus 4 --quiet
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

KSM=/sys/kernel/mm/ksm

# beside KIND: the loop's figures, while the group does such work on each other CPU.
beside() {
	local cpu

	cue 200
	for cpu in 1 2 3; do
		cast "$cpu" cpu "$cpu" join $BATCH at "$start" work "$1" 30
	done
	actor at $((start + 1))
	take scene loop -n 20
	wait
	for cpu in 1 2 3; do
		heard "$cpu"
		[ "$rate" -gt 51200 ] || test_record FAIL "$1 on CPU $cpu made only $rate KiB/s"
	done
}

misses='' cold_tick=''
[ "$KERNEL" != arm64-6.1-rt ] || cold_tick="a tick in a step wakes threads on each core, whose caches are cold"
taskset -p 1 $$ >/dev/null
ifconfig lo up
beside read
check_between "with no limit, the scene makes steps miss" 10 20 "$misses"

stage group read/protected_limit=1M write/protected_limit=1M
put protect_priority 80
for kind in user read write faults tcp io_uring; do
	beside $kind
	known_fault "$cold_tick" check_eq "beside $kind, steps that miss 90 us" 0 "$misses"
	check_between "  at most" 0 1 "$misses"
	check_between "  the worst step, ns" 1 110000 "$worst"
	figure "beside $kind, worst step, ns" "$worst"
done

# The guest has no disk to write back to, so ksmd is the kernel thread that works for the group.
taskset -p 2 "$(pidof ksmd)" >/dev/null
before=$(get cpu1/read/uncharged)
actor cpu 1 join $BATCH work user 10 >/dev/null
check_between "a group's own 10 ms of traffic, uncharged KiB" 0 256 \
	$((($(get cpu1/read/uncharged) - ${before:-0}) / 16))
before=$(get cpu1/read/uncharged)
echo 512 >$KSM/pages_to_scan
echo 1 >$KSM/run
actor cpu 1 join $BATCH work ksmd 100 >/dev/null
echo 0 >$KSM/run
check_between "ksmd's scans of the group's 2 MiB" 1 100 "$(cat $KSM/full_scans)"
check_between "show as uncharged, KiB" 2048 65536 \
	$((($(get cpu1/read/uncharged) - ${before:-0}) / 16))
