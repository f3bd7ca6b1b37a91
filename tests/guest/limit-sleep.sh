#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Limits hold after suspend, and after idle states that power the PMU down.
# lab: --exact --cpus 2 --deep-idle
# kernels: arm64-6.1 arm64-6.12 arm64-debug
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

deep_entries() {
	cat /sys/devices/system/cpu/cpu1/cpuidle/state1/usage \
		/sys/devices/system/cpu/cpu1/cpuidle/state1/rejected | awk '{ n += $1 } END { print n }'
}

load read_limit=max,20M
check_slow() {
	check_holds "$1" 1 20
	check_eq "$1, no fault" "none overflow" "$(get cpu1/fault) $(get cpu1/mode)"
}

before=$(deep_entries)
usleep 300000
check "the core went into deep idle" test "$(deep_entries)" -gt "$before"
check_slow "after deep idle"

start_hog asleep -c 1 -t 10000
usleep 400000
check "suspend while held" suspend_to freeze
kill $!
check_slow "after suspend"
