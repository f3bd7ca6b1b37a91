#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Groups follow their cgroups and tasks, and a held task notices nothing but the time.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-5.10 arm64-6.1-rt arm64-newest arm64-debug
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

tolerance=$([ "$TIER" = debug ] && echo 10 || echo 2)

state_of() {
	cut -d ' ' -f 3 "/proc/$1/stat" 2>/dev/null
}

taskset -p 1 $$ >/dev/null # or this shell may wait behind a FIFO hog
load
make_cgroup
add_group /later read/limit=100M
for life in first second; do
	check_eq "before its $life life, a cgroup's group waits" waiting "$(get "$group/state")"
	make_cgroup /later
	check_eq "then it binds" limited "$(get "$group/state")"
	measure -g $G/later -t 100
	check_rate "and holds" 100 "$tolerance"
	rmdir $G/later
done

make_cgroup /later
# On PREEMPT_RT a FIFO hog would starve RCU, for which the move waits.
class=-s80
[ ! -e /sys/kernel/realtime ] || class=-z
# Under KASAN its start alone takes 100 ms.
start=$(($(hog now) + 200))
start_hog moved -c 1 $class -k 64 -a $start -t 20 -n 110 -w 20000
usleep 220000
# The move waits for RCU, whose thread may wait for the hog until RT throttling comes.
echo $! >$G/later/cgroup.procs
moved=$(hog now)
wait
# That lasts 50 ms.
result moved $(((moved - start) / 20 + 5))
check_rate "a task that is moved in while it runs" 100 "$tolerance"

# A window of a second, with a budget that is gone at once.
put period_us 1000000
put "$group/read/limit" 2M
start_held() {
	start_hog held -c 1 -g $G/later -t 20000
	for _ in $(seq 100); do
		usleep 20000
		[ "$(state_of $!)" != I ] || break
	done
}
idle=I
case $(uname -r) in [45].*) idle=D ;; esac
start_held
check_eq "a held task is idle" $idle "$(state_of $!)"
kill -CONT $!
usleep 5000
check_eq "a signal that it ignores leaves it held" $idle "$(state_of $!)"
kill -TERM $!
usleep "$([ "$TIER" = debug ] && echo 200000 || echo 10000)"
check_eq "a fatal one ends it at once" "" "$(state_of $! | tr -d Z)"
wait
start_held
echo $! >$G/cgroup.procs
usleep 5000
check_eq "moving it out releases it" R "$(state_of $!)"
echo $! >$G/later/cgroup.procs
usleep 20000
put groups/remove /later
usleep 5000
check_eq "so does the end of its group" R "$(state_of $!)"
add_group /later read/limit=2M
usleep 20000
check_eq "held again" $idle "$(state_of $!)"
check "and the module can be unloaded" rmmod memweir
check_eq "which releases it" R "$(state_of $!)"
kill $!
wait
rmdir $G/later
