#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# With the DRAM model, tune brings a victim within its target, and verify confirms it.
# lab: --dram --cpus 4 --cache-kib 256
# kernels: arm64-6.1
# tiers: test stress
. /lib/test.sh

sys=/sys/kernel/memweir
victim='memweirctl load --size 1M --work 16M'
bench='--size 1M --runs 3 --patterns read,write'
[ "${TIER-}" != stress ] || bench='--size 1M'

settings() {
	cat $sys/sharing $sys/cpu*/*/limit $sys/cpu*/*/effective_limit | xargs
}

# slowdown CONDITION: the worst, in whole percent, from verify's table.
slowdown() {
	awk -v row="$1" '$1 == row { print int($7) }' table | sort -n | tail -1
}

insmod /lib/memweir.ko
memweirctl set --cpus 2 --write 700M --sharing spare
found=$(settings)

# shellcheck disable=SC2086 # several words
{
	memweirctl tune --critical-cpus 0 --max-slowdown 10% $bench -o tuned.toml -- $victim
	check_eq "tune" 0 $?
	check_eq "it restores the settings" "$found" "$(settings)"

	memweirctl verify --config tuned.toml --html /out/verify.html $bench -- $victim >table
	check_eq "verify, in a fresh run" 0 $?
	cat table
	check_between "slowdown with no limits, %" 100 1000 "$(slowdown contended)"
	check_between "with tune's limits, which are not needlessly low, %" 4 9 "$(slowdown regulated)"
	check "the page has its plots" grep -c '<svg' /out/verify.html
	check_eq "it restores the settings" "$found" "$(settings)"

	bench='--size 1M --runs 2 --patterns write'
	memweirctl verify --critical-cpus 0 $bench -- $victim >table 2>&1
	check_eq "verify fails limits that are too loose" 1 $?
	check "and says so" grep 'Target missed' table

	# Its sleep stands for interference that no limit on bandwidth cures.
	memweirctl tune $bench -o never.toml -- \
		sh -c "[ \$(ps -T | grep -c '[m]emweirctl') -lt 4 ] || usleep 10000" >report 2>&1
	check_eq "tune fails where no limit helps" 1 $?
	check "and says so" grep 'No limit can meet the target' report
	check "and writes nothing" test ! -e never.toml

	# Each is interrupted once it has changed the limit of CPU 2.
	for command in "tune $bench -- sleep 100" "verify --critical-cpus 0 $bench -- sleep 100" \
		'calibrate --size 1M --duration 100s'; do
		memweirctl $command >/dev/null 2>&1 &
		until [ "$(cat $sys/cpu2/write/effective_limit)" = max ]; do usleep 5000; done
		usleep 5000
		kill -INT $!
		wait $!
		check_eq "Ctrl-C ends ${command%% *}, and the settings are back" "130 $found" "$? $(settings)"
	done
}
check_eq "no command is left running" '' "$(pidof sleep)"
