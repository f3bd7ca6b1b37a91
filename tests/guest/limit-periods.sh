#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Limits hold at any period, however they were given, and cost a quiet task nothing.
# lab: --exact
# tiers: test
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# In the window of an event's trial, a new hog would go ahead by what that took, and repay it later.
measure_anew() {
	usleep "$period"
	measure -w "$period" "$@"
}

for period in 100 1000 4096 100000; do
	load period_us=$period read_limit=100M
	measure_anew
	check_rate "by insmod at $period us" 100 1

	# The limit comes first: it must survive the change of period.
	load
	put cpu0/read/limit 100M
	put period_us $period
	measure_anew
	check_rate "by sysfs at $period us" 100 1

	load period_us=$period
	memweirctl set --cpus 0 --read 100MiB/s >/dev/null
	measure_anew
	check_rate "by memweirctl at $period us" 100 1

	load period_us=$period write_limit=100M
	measure_anew -p write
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
