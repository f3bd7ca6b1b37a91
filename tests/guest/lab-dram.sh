#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The lab's own time: CPUs run side by side, and meet only in the DRAM channel.
# lab: --dram --cpus 4
# kernels: arm64-6.1
# tiers: test
. /lib/test.sh

# time_of KIB PASSES: microseconds for CPU 0 to read that much.
time_of() {
	taskset 1 lab-pmu 0x17 1000000000 read "$@" | cut -d ' ' -f 4
}

# start_others read|write KIB
start_others() {
	others=
	for mask in 2 4 8; do
		taskset $mask lab-pmu 0x17 1000000000 "$@" 1000000 &
		others="$others $!"
	done
	usleep 30000
}

stop_others() {
	# shellcheck disable=SC2086
	kill $others
	wait
}

alone=$(time_of 4096 2)
small=$(time_of 128 64)
# Both loops execute the same instructions, so the difference is the channel's.
check_between "MiB/s of the channel for one reader" 3150 3250 $((8000000 / (alone - small)))

start_others read 128
check_between "% of its time, beside three busy CPUs" 99 101 $(($(time_of 4096 2) * 100 / alone))
stop_others

start_others read 4096
crowded=$(time_of 4096 2)
check_between "MiB/s of four readers together" 2900 3300 $((4 * 8000000 / crowded))
check_between "% of its time for a cached loop beside them" 99 104 \
	$(($(time_of 128 64) * 100 / small))
stop_others
