#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Tracepoints and totals agree with what the load measured.
# lab: --exact --cpus 2
# kernels: arm64-6.1 arm64-newest
# tiers: test matrix
# phases: 3
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

T=/sys/kernel/tracing
taskset -p 1 $$ >/dev/null

# traced FILE VALUE: 100 ms of a hog that has made its buffer before the module loads.
traced() {
	[ ! -d $M ] || rmmod memweir
	start=$(($(hog now) + 300))
	start_hog traced -c 1 -a $start -z -t 100
	usleep 100000
	load
	echo >$T/trace
	echo 1 >$T/events/memweir/enable
	put "$1" "$2"
	# Before the hog ends, which is kernel code.
	usleep $(((start + 95 - $(hog now)) * 1000))
	max_window=$(get cpu1/read/max_window)
	wait
	throttled_us=$(get cpu1/throttled_usec)
	echo 0 >$T/events/memweir/enable
	cat $T/trace >/tmp/trace
	result traced
}

# sum FIELD PATTERN
sum() {
	grep "$2" /tmp/trace | sed "s/.* $1=\([0-9]*\).*/\1/" | awk '{ n += $1 } END { printf "%.0f", n }'
}

sampled_kib_s() {
	echo $(($(sum bytes 'memweir_sample: cpu=1 write=0 .*ip=0x[1-9a-f].* user=1 .*comm=hog') * 10 / 1024))
}

traced cpu1/read/limit 100M
check_between "the hog's samples, as KiB/s" $((rate * 97 / 100)) $((rate * 103 / 100)) "$(sampled_kib_s)"
check_between "holds that name it" 100 104 "$(grep -c 'memweir_hold: cpu=1 write=0 .*comm=hog' /tmp/trace)"
held_us=$(($(sum held_ns memweir_release) / 1000))
# In each window it runs until its first stall.
least_us=$(((1000 - stall) * 97))
check_between "time held, us" $least_us 102000 $held_us
check_between "throttled_usec" $((held_us * 98 / 100)) $((held_us * 102 / 100)) "$throttled_us"
check_eq "each time the hog slept" "$(grep -c 'memweir_task_hold: .*group= comm=hog' /tmp/trace)" \
	"$(grep -c 'hog-.*memweir_task_release' /tmp/trace)"
check_between "for so long, us" $least_us 100000 $(($(sum held_ns 'hog-.*memweir_task_release') / 1000))
check_between "its worst window: a budget and one step, events" 1638 $((1639 + 8)) $((worst / 64))
# A new hog has a budget of its own, on top of what a quiet core has charged to that window.
check_between "max_window, with that and the way into a hold" 1638 \
	$((1639 + 1638 / 4 + 128)) "$max_window"

traced cpu1/monitor 1
check_free "a monitored core is not limited"
check_eq "state and holds" "counting 0" "$(get cpu1/state) $(get cpu1/nr_throttled)"
check_between "its samples, as KiB/s" $((rate * 97 / 100)) $((rate * 103 / 100)) "$(sampled_kib_s)"
check_between "its events, as KiB/s" "$rate" $((rate * 103 / 100)) \
	$(($(get cpu1/read/events) * 64 * 10 / 1024))

insmod /lib/lab.ko
load read_limit=100M exclude_kernel=1
check_eq "exclude_kernel" 1 "$(get cpu0/read/exclude_kernel)"
measure -p kernel -t 5
check_free "leaves kernel traffic alone"
check_holds "and still limits user mode" 0
