#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Limits hold by the load's own count, however they were given, and cost a quiet task nothing.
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
[ "$TIER" != matrix ] || exit 0

for period in 100 1000 4096 100000; do
	load period_us=$period read_limit=100M
	measure -w $period
	check_rate "by insmod at $period us" 100 1

	# The limit comes first: it must survive the change of period.
	load
	put cpu0/read/limit 100M
	put period_us $period
	measure -w $period
	check_rate "by sysfs at $period us" 100 1

	load period_us=$period
	memweirctl set --cpus 0 --read 100MiB/s >/dev/null
	measure -w $period
	check_rate "by memweirctl at $period us" 100 1

	load period_us=$period write_limit=100M
	measure -w $period -p write
	check_rate "writes at $period us" 100 2
done

load
put cpu0/read/budget 1638
measure
check_rate "a budget of 1638 events" 100 1

# Loading and unloading leave the kernel some work, which must not fall in the measurement.
cached_ns() {
	sleep 1
	work 0 64 100000 100
}

rmmod memweir
alone=$(cached_ns)
for period in 100 1000; do
	load period_us=$period read_limit=20M write_limit=20M
	check_between "what a cache-resident task keeps at $period us, ppm" 999000 1001000 \
		$((alone * 1000000 / $(cached_ns)))
done
