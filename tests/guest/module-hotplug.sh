#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# CPUs come and go, held or not, and keep their limits.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-5.10 arm64-6.1-rt arm64-newest amd64-6.1 arm64-debug
# tiers: test matrix debug stress
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

set_online 1 0
load read_limit=max,100M
check_eq "loaded with a CPU offline" offline "$(get cpu1/state)"
put cpu1/read/limit 200M
put cpu1/read/limit 100M
set_online 1 1
usleep 600000 # the trial of its event shares the budget meanwhile
check_holds "once it is online" 1

# Going offline moves the hog away, so it is sent back each time.
taskset -p 1 $$ >/dev/null
held=0
cycles=$(by_tier 5 200)
for _ in $(seq "$cycles"); do
	start_hog cycle -c 1 -t 10000
	for _ in $(seq 500); do
		[ "$(get cpu1/state)" != held ] || { held=$((held + 1)) && break; }
		usleep 1000
	done
	usleep 15000
	set_online 1 0
	kill $!
	set_online 1 1
done
wait
check_eq "cycles that began with the core held" "$cycles" $held
check_logged "no fault was logged" 0 "memweir: cpu"
check_eq "fault and mode" "none overflow" "$(get cpu1/fault) $(get cpu1/mode)"
check_holds "afterwards" 1

set_online 1 0
check "unloading with a CPU offline" rmmod memweir
set_online 1 1
