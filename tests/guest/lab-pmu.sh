#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The lab's own PMU: it counts what the cache model does, and interrupts on time.
# lab: --exact
# lab: --cpus 2
# kernels: arm64-6.1 armhf-6.1
# tiers: test matrix
. /lib/test.sh

# perf must not thin out the overflows that are counted here.
echo 100000000 >/proc/sys/kernel/perf_event_max_sample_rate
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

measure() {
	taskset 1 lab-pmu "$@" >result
	read -r count overflows late _ <result
}

lines=$((4 * 8192 * 1024 / 64))
measure 0x17 1000 read 8192 4
check_between "a sweep refills every line" $lines $((lines + 100)) "$count"
check_eq "each period overflows" $((count / 1000)) "$overflows"
check_between "events by which an overflow is late" 0 1 "$late"

measure 0x18 1000 write 8192 4
check_between "stores write every line back" $((lines * 99 / 100)) $((lines * 101 / 100)) "$count"
check_eq "write-backs overflow" $((count / 1000)) "$overflows"

measure 0x18 1000 read 8192 4
check_between "loads write next to nothing back" 0 $((lines / 100)) "$count"

measure 0x17 1000 read 128 256
check_between "a small buffer stays in the cache" 0 100 "$count"

measure cycles 100000 read 128 256
check_between "cycles overflow" 1 $((count / 100000)) "$overflows"

echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
echo 100000 >/proc/sys/kernel/perf_event_max_sample_rate
