#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Neither real-time hogs nor long windows keep the administrator out, with the tool or by hand.
# lab: --exact --cpus 2
# kernels: arm64-6.1
# tiers: matrix
# shellcheck source=tests/guest/tools/lockout.sh
. /lib/lockout.sh

# shellcheck disable=SC2317 # called by check_clear
clear_by_hand() {
	for limit in "$M"/cpu*/*/limit; do
		echo max >"$limit"
	done
}

check_clear "memweirctl clear" 2000 "-s 80" irq_hold_us=1000
check_clear "memweirctl clear" 2000 "" period_us=1000000
for period in 100 1000 1000000; do
	check_clear clear_by_hand 5000 "" period_us=$period
done
