#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Limits hold after suspend to RAM, which takes the other CPUs offline and resets them all.
# lab: --cpus 2 --timeout 120
# kernels: amd64-*
# tiers: matrix
REAL_TIME=1
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=70M,70M
start_hog asleep -c 1 -t 100000
usleep 100000
check "suspend while held" suspend_to mem
kill $!
check_logged "the machine was asleep" 1 "Waking up from system sleep state S3"
for cpu in 0 1; do
	holds=$(get cpu$cpu/nr_throttled)
	measure -c $cpu -t 300
	check_between "cpu$cpu afterwards, KiB/s" 1 $((71680 * 102 / 100)) "$rate"
	check "cpu$cpu was held for it" test "$(get cpu$cpu/nr_throttled)" -gt "$holds"
	check_eq "cpu$cpu has no fault" none "$(get cpu$cpu/fault)"
done
