#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Each core has its own limit, and one without a limit is left alone.
# lab: --exact --cpus 4 --quiet
# kernels: arm64-6.1 arm64-6.1-rt arm64-newest amd64-6.1
# tiers: test matrix
# phases: 2
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

limits="70 100 140 200"
load read_limit=70M,100M,140M,200M
start=$(($(hog now) + 300))
for cpu in 0 1 2 3; do
	start_hog $cpu -c $cpu -a $start -t 200
done
wait
cpu=0
for mib in $limits; do
	result $cpu
	check_rate "cpu$cpu under ${mib}M" "$mib" 1
	cpu=$((cpu + 1))
done

# Timer and PMU interrupts on CPU 3 while it idles for 100 ms, and two others are held.
idle_interrupts() {
	sleep 1 # loading leaves the kernel some work
	for _ in 1 2; do # it may have chores there in one of them
		before=$(interrupts 3 'arch_timer|pmu|LOC|NMI')
		start_hog 1 -c 1 -k 64 -t 100
		measure -c 2 -k 64 -t 100
		wait
		echo $(($(interrupts 3 'arch_timer|pmu|LOC|NMI') - before))
	done | sort -n | head -n 1
}

# A timer for each window would add a hundred.  PREEMPT_RT has more of its own.
most=$([ -e /sys/kernel/realtime ] && echo 20 || echo 10)
load read_limit=max,100M,100M,max
check_between "interrupts on an unlimited core beside hogs" 0 "$most" "$(idle_interrupts)"
overflows=$(interrupts 3 'pmu|NMI')
measure -c 3 -t 5
check_free "the unlimited core runs free"
check_eq "with no overflow" "$overflows" "$(interrupts 3 'pmu|NMI')"
check_eq "and no call into the module" "off 0" "$(get cpu3/state) $(get cpu3/nr_interrupts)"

put cpu3/read/limit 100M
check_between "interrupts on an idle limited core" 0 "$most" "$(idle_interrupts)"
check_eq "the module's own, in two seconds with no chores" 2 "$(for _ in 1 2 3; do
	before=$(get cpu3/nr_interrupts)
	sleep 2
	echo $(($(get cpu3/nr_interrupts) - before))
done | sort -n | head -n 1)"

load read_limit=400M write_limit=100M
measure -c 1 -p write -t 200
check_rate "the lower of two limits binds" 100 2
load read_limit=100M write_limit=400M
measure -c 1 -p write -t 200
check_rate "whichever it is" 100 2
