#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# tune, verify and calibrate lift the limits without touching the administrator's settings.
# lab: --exact --cpus 3 --memory 512
# kernels: arm64-6.1
# tiers: test
. /lib/module.sh

bench='--critical-cpus 0 --size 1M --runs 2 --patterns cached'

limits() {
	cat "$M"/cpu[12]/read/"$1" | awk '{ print $1 == "max" ? $1 : $1 / 1048576 }' | xargs
}

load
memweirctl set --cpus 1-2 --read 100M

# shellcheck disable=SC2086 # several words
{
	memweirctl verify $bench -- sleep 100 >/dev/null 2>&1 &
	first=$!
	until pidof sleep >/dev/null || ! kill -0 $first; do usleep 5000; done
	check_eq "verify lifts what is in force" 'max max' "$(limits effective_limit)"
	check_eq "and not the settings" '100 100' "$(limits limit)"
	memweirctl save saved.toml
	check "save sees the settings" grep -x 'read = "100MiB/s"' saved.toml
	for command in "tune $bench -- true" "verify $bench -- true" 'calibrate --size 1M'; do
		memweirctl $command >report 2>&1
		check_eq "${command%% *} is refused meanwhile" 1 $?
		check "with the first one's PID" grep -w $first report
	done
	memweirctl set --cpus 2 --read 30M 2>/dev/null
	kill -KILL $first
	wait
	usleep 50000
	check_eq "after SIGKILL they bind, with what was set meanwhile" '100 30' "$(limits effective_limit)"
	check_eq "and the command is gone" '' "$(pidof sleep)"

	# One such buffer fits.
	for command in 'verify --critical-cpus 0 --size 220M -- true' 'calibrate --size 220M' \
		'tune --size 220M -- true' 'load --cpus 1-2 --size 220M'; do
		memweirctl $command >report 2>&1
		check "${command%% *} adds its buffers up" grep 'does not fit in .* free memory' report
	done

	# With two runs, one tick can make for a noise of 20%.
	memweirctl tune $bench --max-slowdown 900% -o /dev/full -- usleep 2000 >report 2>errors
	check_eq "tune fails on a full disk" 1 $?
	check "says so" grep 'No space left' errors
	check "and prints its verdict" grep 'No limit is needed' report
	check "and the configuration" grep '^critical_cpus = "0"' report
}
