#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What a hog gets under a limit, by its own count.
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh

# row LABEL READ_MIB WRITE_MIB OPTION...
row() {
	local label="$1" read="$2" write="$3" who

	shift 3
	printf '%-28s' "$label"
	for who in memweir $PEERS; do
		regulate "$who" 1000 "$read" "$write"
		measure -k 32 "$@"
		awk -v rate="$rate" -v peak="$peak" \
			'BEGIN { printf " %9.1f (%7.1f)", rate / 1024, peak / 1024 }'
	done
	echo
}

insmod /lib/lab.ko
printf '\nMiB/s (emulated): the mean, and the worst 10 ms\n%-28s' ''
for who in memweir $PEERS; do
	printf ' %19s' "$who"
done
echo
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

PEERS=
regulate none
load read_limit=100M force_poll=1
measure -k 32
echo "polling, 0.5 s: $((rate / 1024)) ($((peak / 1024)))"
measure -k 32 -t 2500
echo "polling, 2.5 s: $((rate / 1024)) ($((peak / 1024)))"

load read_limit=100M
echo 1 >/sys/kernel/debug/lab/late_ns
measure -s 99 -t 200
echo 0 >/sys/kernel/debug/lab/late_ns
check_between "longest stretch with interrupts off, ns" 0 60000 "$(cat /sys/kernel/debug/lab/late_ns)"
