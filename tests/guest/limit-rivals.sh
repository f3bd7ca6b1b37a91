#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Other users of perf: limits hold beside them, and a lost counter is loud.
# lab: --exact
# kernels: arm64-6.1 arm64-5.10 arm64-newest amd64-6.1
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=100M
check_eq "overflows arrive" overflow "$(get cpu0/mode)"
put cpu0/read/limit 200M # the rival's own traffic comes out of it
rival stat &
check_holds "beside perf stat" 0 200
kill $!
put cpu0/read/limit 100M

max_rate=/proc/sys/kernel/perf_event_max_sample_rate
saved=$(cat $max_rate)
echo 1 >$max_rate
measure -s 99 -t 50
check_rate "with perf's rate limit at its lowest" 100 2
echo "$saved" >$max_rate

rmmod memweir
rival evict &
usleep 50000
load read_limit=100M
kill -USR1 $!
usleep 1100000
check_logged "an idle core notices a lost counter by itself" 1 "cpu0: NOT LIMITED"
check_eq "state" fault "$(get cpu0/state)"
check "fault gives the reason" grep -q taken $M/cpu0/fault
measure -t 5
check_free "the core is released"
sleep 6
check_logged "retries are silent" 1 "cpu0: NOT LIMITED"

check "a new limit is refused" sh -c "echo 50M 2>&1 >$M/cpu0/write/limit | grep -q busy"
check_eq "and changes nothing" max "$(get cpu0/write/limit)"
put cpu0/read/limit max
check_eq "clearing works, and ends the fault" "off none" "$(get cpu0/state) $(get cpu0/fault)"
rmmod memweir
check "with all counters taken, a limit fails the load" \
	sh -c "insmod /lib/memweir.ko read_limit=100M 2>&1 | grep -q busy"
kill $!
wait

rival evict &
usleep 50000
load read_limit=100M
start_hog held -t 60
usleep 50000
killall -USR1 rival
wait $!
check_eq "a counter lost while the core is held" fault "$(get cpu0/state)"
dmesg -c >/dev/null
killall rival
sleep 6
check_logged "the module takes it back by itself" 1 "cpu0: .* in force again"
check_holds "and the limit holds" 0
