#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Where overflows do not arrive, the module notices, says so, and polls.
# lab: --exact --pmu no-irq
# lab: --exact --pmu wrong-irq
# tiers: test
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=100M
check_eq "mode" poll "$(get cpu0/mode)"
check_logged "the log says so, once" 1 "cpu0: .* polling"
measure
check_rate "reads under 100M" 100 5
measure -t 2500
check_rate "through RT throttling" 100 5
for mib in 20 500; do
	put cpu0/read/limit ${mib}M
	measure
	check_rate "reads under ${mib}M" $mib 5
done
load write_limit=100M period_us=100
measure -p write -w 100
check_rate "writes at 100 us" 100 5
