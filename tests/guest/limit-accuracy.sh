#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Limits hold by the load's own count.
# lab: --exact
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

limits=100
[ "$TIER" = matrix ] || limits="20 100 500 2000"
load
for mib in $limits; do
	put cpu0/read/limit "${mib}M"
	measure -k 32
	check_rate "reads under ${mib}M" "$mib" 1
	put cpu0/read/limit max

	put cpu0/write/limit "${mib}M"
	measure -k 32 -p write
	check_rate "writes under ${mib}M" "$mib" 2
	put cpu0/write/limit max
done
measure -t 5
check_free "with the limits cleared"
