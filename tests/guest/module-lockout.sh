#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The smallest budget on every CPU still lets the administrator clear it.
# lab: --exact --cpus 4
# kernels: !amd64-*
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

periods=1000
[ "$TIER" = matrix ] || periods="100 1000 1000000"
for period in $periods; do
	load period_us="$period"
	start=$(($(hog now) + 100))
	for cpu in 0 1 2 3; do
		start_hog $cpu -c $cpu -a $start -t 20000 -w "$period"
	done
	usleep 80000
	least=$(get cpu0/read/min_limit)
	for limit in "$M"/cpu*/*/limit; do
		echo "$least" >"$limit"
	done
	usleep 200000

	# No new process, as at a prompt; the clock is in hundredths of a second.
	read -r before _ </proc/uptime
	for limit in "$M"/cpu*/*/limit; do
		echo max >"$limit"
	done
	read -r after _ </proc/uptime
	killall hog
	wait
	check "the cores were held at $period us" test "$(get cpu3/nr_throttled)" -gt 0
	check_between "time to clear, ms" 0 5000 $(((${after%.*}${after#*.} - ${before%.*}${before#*.}) * 10))
done
