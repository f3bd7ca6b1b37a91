#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A group's budget is for all its tasks on all cores, by their own count.
# lab: --exact --cpus 4
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# The debug kernel's own misses are a good part of a budget.
floor=$([ "$TIER" = debug ] && echo 85 || echo 98)
lead=$([ "$TIER" = debug ] && echo 1500 || echo 150)

# hogs PREFIX COUNT OPTION...: they begin together, at $start.
hogs() {
	local prefix="$1" count="$2" i

	shift 2
	for i in $(seq "$count"); do
		start_hog "$prefix$i" -a "$start" -t 200 "$@"
	done
}

soon() {
	rm -f /tmp/hog.*
	start=$(($(hog now) + lead))
}

# check_sum WHAT PREFIX MIB: what those hogs got together.  Sets least.
check_sum() {
	local file sum=0

	least=$((1 << 30))
	for file in /tmp/hog."$2"*; do
		result "${file#/tmp/hog.}"
		sum=$((sum + rate))
		[ "$rate" -ge $least ] || least=$rate
	done
	check_between "$1, KiB/s" $(($3 * 1024 * floor / 100)) $(($3 * 1024 * 101 / 100)) $sum
}

load
make_cgroup /a/x /a/y /b
add_group /a read/limit=100M
a=$group
for class in normal 80 deadline; do
	soon
	if [ $class = normal ]; then hogs a 8 -g $G/a/x; else hogs a 8 -g $G/a/x -s $class; fi
	wait
	check_sum "8 unpinned threads of class $class" a 100
	check_between "the least of them, KiB/s" $((102400 / 16)) $((102400 / 8)) $least
done
check_eq "nothing escaped" 0 "$(get "$a/read/escaped")"
check "the holds are counted" test "$(get "$a/nr_throttled")" -gt 0 -a "$(get "$a/throttled_usec")" -gt 0

add_group /b read/limit=40M
b=$group
soon
hogs a 1 -c 1 -g $G/a/x
hogs b 1 -c 1 -g $G/b
wait
check_sum "two groups on one core, the first" a 100
check_sum "and the second" b 40

add_group /a/y read/limit=20M
soon
hogs ax 2 -g $G/a/x
hogs ay 2 -g $G/a/y
wait
check_sum "a group inside another has its own limit" ay 20
check_sum "and counts towards the outer one" a 100
[ "$TIER" != debug ] || exit 0

put cpu2/read/limit 30M
measure -c 2 -g $G/a/x -t 200
check_rate "a core's limit applies as well" 30 2
put cpu2/read/limit 300M
measure -c 2 -g $G/a/x -t 200
check_rate "whichever is lower" 100 2
put cpu2/read/limit max
measure -c 2 -t 5
check_free "a task in no group runs free"

put "$b/read/limit" 60M
put "$b/write/limit" 50M
soon
hogs b 3 -g $G/b -p write -n 2
wait
sed -i 1d /tmp/hog.b*
check_sum "writes, with reads limited too" b 50

before=$(get "$a/read/bytes")
measure -c 2 -g $G/a/x -t 100 -z
check_between "bytes is what the hog made" $((rate * 1024 / 10)) $((rate * 1024 * 103 / 1000)) \
	$(($(get "$a/read/bytes") - before))

insmod /lib/lab.ko
measure -g $G/a/x -p kernel -t 1000
check_rate "kernel-mode traffic is repaid" 100 3

load force_poll=1
add_group /a read/limit=100M
soon
hogs a 2 -g $G/a/x -t 1000
wait
result a1
one=$rate
result a2
rate=$((rate + one))
check_rate "on polled cores" 100 3
