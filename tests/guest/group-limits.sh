#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A group's budget is for all its tasks on all cores, by their own count.
# lab: --exact --cpus 4
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/group.sh
. /lib/group.sh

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
soon
hogs a 1 -c 1 -g $G/a/x
hogs b 1 -c 1 -g $G/b
wait
check_sum "two groups on one core, the first" a 100
check_sum "and the second" b 40

add_group /a/y read/limit=20M
soon
hogs ax 2 -g $G/a/x -n 2
hogs ay 2 -g $G/a/y -n 2
wait
known_fault "for 5 ms new hogs count as light, and the outer group's may take all" \
	check_sum "a group inside another has its own limit" ay 20
check_sum "once its hogs take turns" ay 20 2
check_sum "and counts towards the outer one" a 100
