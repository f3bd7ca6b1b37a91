#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A limit holds on a core whose tick is off, and does not bring the tick back.
# lab: --exact --cpus 2 --append nohz_full=1
# kernels: arm64-6.1 arm64-6.12 arm64-debug
# tiers: matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# Beside the task, this script would bring the tick back itself.
taskset -p 1 $$ >/dev/null
check_eq "CPU 1 is tickless" 1 "$(cat /sys/devices/system/cpu/nohz_full)"
load read_limit=max,100M
check_holds "a normal task" 1
check_eq "fault and mode" "none overflow" "$(get cpu1/fault) $(get cpu1/mode)"

# A tick would make 100 in this time.
work 1 64 200000 110 >/dev/null &
usleep 150000
before=$(interrupts 1 arch_timer)
usleep 400000
check_between "timer interrupts under a cache-resident task" 0 10 \
	$(($(interrupts 1 arch_timer) - before))
wait
