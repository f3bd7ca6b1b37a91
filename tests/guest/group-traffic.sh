#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A group's limit beside a core's, and for writes, kernel code and polled cores.
# lab: --exact --cpus 4
# tiers: test
# shellcheck source=tests/guest/tools/group.sh
. /lib/group.sh

load
make_cgroup /a/x /b
add_group /a read/limit=100M
a=$group
add_group /b
b=$group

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
