#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# With no PMU the module loads, and refuses a limit with the reason.
# lab: --pmu none
# kernels: arm64-6.1 arm64-newest
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

check "a limit fails the load" sh -c "insmod /lib/memweir.ko read_limit=100M 2>&1 | grep -q 'No such dev'"
check "and the log says why" sh -c "dmesg | grep -q 'read event 0x17: no PMU'"
load period_us=1000
check "a limit gets ENODEV" sh -c "echo 100M 2>&1 >$M/cpu0/read/limit | grep -q 'No such device$'"
check_eq "and changes nothing" "max off" "$(get cpu0/read/limit) $(get cpu0/state)"
