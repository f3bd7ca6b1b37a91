#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Cost with 1 and with 8 limited CPUs, all at half load, and the cost of a protected section.
# lab: --exact --cpus 8 --quiet
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh

# The nanoseconds that CPU 7 takes.
all_work() {
	sleep 1 # loading leaves the kernel some work
	for cpu in 0 1 2 3 4 5 6; do
		work $cpu 2048 65536 110 >/dev/null &
	done
	work 7 2048 65536 110
	wait
}

base=$(all_work)
load period_us=100 read_limit=max,max,max,max,max,max,max,100M
one=$(lost "$(all_work)" "$base" 100)
load period_us=100 read_limit=100M
eight=$(lost "$(all_work)" "$base" 100)
figure "instructions a period of 100 us, with 1 limited CPU" "$one"
figure "with 8" "$eight"
check_between "that, against the first" $((one * 95 / 100)) $((one * 105 / 100)) "$eight"

enter='' leave=''
for limits in max max,50M max,50M,50M,50M; do
	load read_protected_limit=$limits
	take holder cpu 0 cost
	figure "ns to enter a section, with read_protected_limit=$limits" "$enter"
	figure "ns to leave it, with $limits" "$leave"
done
