#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What a hog gets under a limit, by its own count.
# lab: --exact
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh

# rates LABEL
rates() {
	figure "$1, MiB/s" "$(awk "BEGIN { printf \"%.1f\", $rate / 1024 }")"
	figure "$1, worst 10 ms" "$(awk "BEGIN { printf \"%.1f\", $peak / 1024 }")"
}

# row LABEL READ_MIB WRITE_MIB OPTION...
row() {
	local label="$1" read="$2" write="$3" who

	shift 3
	for who in memweir $PEERS; do
		regulate "$who" 1000 "$read" "$write"
		measure -k 32 "$@"
		rates "$who: $label"
	done
}

insmod /lib/lab.ko
for mib in 20 100 500 2000; do
	row "reads, limit $mib" $mib 20000
done
row "writes, limit 100" 20000 100 -p write
row "normal task, 2.5 s" 100 20000 -t 2500
row "FIFO 60" 100 20000 -s 60 -t 50
row "FIFO 99" 100 20000 -s 99 -t 50
row "SCHED_DEADLINE" 100 20000 -s deadline -t 50
row "kernel, preemption off" 100 20000 -p kernel -s 99 -t 50
row "the same, giving way, 2.5 s" 100 20000 -p kernel -t 2500

regulate none
load read_limit=100M force_poll=1
measure -k 32
rates "polling, 0.5 s"
measure -k 32 -t 2500
rates "polling, 2.5 s"

load read_limit=100M
echo 1 >/sys/kernel/debug/lab/late_ns
measure -s 99 -t 200
echo 0 >/sys/kernel/debug/lab/late_ns
late_ns=$(cat /sys/kernel/debug/lab/late_ns)
figure "longest stretch with interrupts off, ns" "$late_ns"
check_between "that stretch" 1 60000 "$late_ns"
