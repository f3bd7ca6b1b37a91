#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Limits hold after suspend to RAM, which takes the other CPUs offline and resets them all.
# Exact time would stand still meanwhile, so limit-sleep.sh has the rates.
# lab: --cpus 2 --timeout 120
# kernels: amd64-*
# tiers: matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=70M
last=$(($(nproc) - 1))
start_hog asleep -c $last -t 100000
usleep 100000
check "suspend while held" suspend_to mem
kill $!
check_logged "the machine was asleep" 1 "Waking up from system sleep state S3"
for cpu in $(seq 0 $last); do
	check_holds "cpu$cpu afterwards" "$cpu" 70
	check_eq "cpu$cpu has no fault" none "$(get "cpu$cpu/fault")"
done
