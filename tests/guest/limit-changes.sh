#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Neither a change of settings, a trial nor a reader is a way round a limit.
# lab: --exact --cpus 2
# kernels: arm64-6.1
# tiers: test
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

taskset -p 1 $$ >/dev/null

# flip FILE ONE OTHER GAP_US OPTION...: back and forth under a hog on CPU 1.
flip() {
	local file="$1" one="$2" other="$3" gap_us="$4"

	shift 4
	rm -f /tmp/hog.flip
	start_hog flip -c 1 -k 32 "$@"
	while [ ! -s /tmp/hog.flip ]; do
		put "$file" "$other"
		usleep "$gap_us"
		put "$file" "$one"
		usleep "$gap_us"
	done
	wait
	result flip
}

# check_at_most WHAT MIB BURST_KIB_S: a span can end with the budget of a window in advance.
check_at_most() {
	check_between "$1, KiB/s" $(($2 * 1024 * 97 / 100 - $3)) $(($2 * 1024 + $3)) "$rate"
}

load read_limit=max,100M
flip period_us 1000 2000 10000 -t 300
check_at_most "the period flips between 1 and 2 ms" 100 $((102400 * 2 / 300))
load read_limit=max,100M period_us=100000
flip period_us 100000 200000 10000 -t 2000
check_at_most "between 100 and 200 ms" 100 $((102400 * 200 / 2000))
check_eq "and nothing escaped" 0 "$(get cpu1/read/escaped)"

load read_limit=max,100M force_poll=1
flip cpu1/read/limit 100M 99M 100000 -t 1000 -s 80
check_rate "a FIFO hog on a polled core, with its limit rewritten" 100 3
check_eq "and nothing escaped" 0 "$(get cpu1/read/escaped)"

insmod /lib/lab.ko
load read_limit=max,200M sample_events=256 irq_hold_us=1000
put cpu1/monitor 1
measure -c 1 -s 99 -t 100
check_rate "a FIFO hog, with samples closer than the waits" 200 2
measure -c 1 -p kernel -t 100
check_rate "kernel code, likewise" 200 3

load read_limit=max,2M irq_hold_us=0
measure -c 1 -s 99 -t 1
put cpu1/read/limit max
put cpu1/read/limit 2M
# That debt was a second's worth.  A tick alone overdraws so small a budget for a window or two.
before=$(get cpu1/throttled_usec)
usleep 100000
check_between "a debt ends with its limit, us held" 0 20000 $(($(get cpu1/throttled_usec) - before))

load read_limit=max,100M
uptime_cs
before=$now_cs
check "a dead event is refused" sh -c "! echo 0x8b0 >$M/cpu1/read/event"
uptime_cs
check_between "its trial kept to the limit, KiB/s" 25600 102400 \
	$(($(get cpu1/read/events) * 64 * 100 / 1024 / (now_cs - before)))
check_eq "and nothing escaped" 0 "$(get cpu1/read/escaped)"

load read_limit=max,100M
before=$(get cpu1/nr_interrupts)
uptime_cs
began=$now_cs
check "anyone can read events" su nobody -c \
	"for i in \$(seq 1000); do read -r _ <$M/cpu1/read/events || exit; done"
uptime_cs
check_between "but interrupts the core at most every 10 ms" 1 $((now_cs - began + 2)) \
	$(($(get cpu1/nr_interrupts) - before))

# Every setting changes at random, under hogs of every kind. The limit is at most 200M.
load read_limit=max,200M
seed=7
pick() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	shift $((seed / 65536 % $#))
	picked=$1
}
for kind in "-p read" "-s 80" "-p kernel"; do
	escaped=$(get cpu1/read/escaped)
	rm -f /tmp/hog.random
	# shellcheck disable=SC2086 # an option and its value
	start_hog random -c 1 -k 32 -t 400 $kind
	while [ ! -s /tmp/hog.random ]; do
		pick period_us=100 period_us=1000 period_us=7000 cpu1/read/limit=200M \
			cpu1/read/limit=150M cpu1/read/limit=20M irq_hold_us=20 irq_hold_us=1000 \
			throttle_priority=1 throttle_priority=99 sample_events=256 sample_events=16384 \
			cpu1/monitor=0 cpu1/monitor=1 reclaim=0 reclaim=1 poll_us=20 \
			cpu1/read/protected_limit=20M cpu1/read/protected_limit=max \
			cpu1/write/limit=500M cpu1/write/limit=max protect_priority=0 protect_priority=90
		put "${picked%=*}" "${picked#*=}"
		pick 100 700 3000 9000
		usleep "$picked"
	done
	wait
	result random
	escaped=$((($(get cpu1/read/escaped) - escaped) * 64 / 1024))
	# One window in advance, and one stretch of kernel code that was let through.
	check_between "random changes under hog $kind, KiB" 2048 \
		$((204800 * 407 / 1000 + 2048 + escaped)) $((rate * 4 / 10))
done
