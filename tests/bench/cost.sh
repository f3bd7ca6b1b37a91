#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What regulation costs a core that stays under its limit of 100 MiB/s.
# lab: --exact --quiet
# shellcheck disable=SC2086 # the loads are several words
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh

# Sets half, cached (ns), busy (interrupts a second in the cached load) and idle (in 2 s).
run_loads() {
	half=$(work 0 $HALF_LOAD)
	cached=$(work 0 $CACHED_LOAD irqs)
	busy=${cached#* } cached=${cached% *}
	idle=$(interrupts 0)
	sleep 2
	idle=$(($(interrupts 0) - idle))
}

insmod /lib/lab.ko
run_loads
base_half=$half base_cached=$cached base_busy=$busy base_idle=$idle

for period in 1000 100; do
	for who in memweir-off timer memweir memweir-protects $PEERS; do
		regulate $who $period 100 100
		run_loads
		half=$(lost "$half" "$base_half" $period)
		busy=$((busy - base_busy))
		idle=$(((idle - base_idle) / 2))
		figure "$period us, $who: instructions a period, half load" "$half"
		figure "$period us, $who: instructions a period, cached" "$(lost "$cached" "$base_cached" $period)"
		figure "$period us, $who: interrupts a second, cached" $busy
		figure "$period us, $who: interrupts a second, idle" $idle
		echo "$half $busy $idle" >/tmp/$who
	done

	read -r half busy idle </tmp/memweir
	read -r floor _ </tmp/timer
	check_between "half load: at most 150% of a bare timer" "$floor" $((floor * 3 / 2)) "$half"
	[ $period != 1000 ] || known_fault "it is met only where the tick shares a window's interrupt" \
		check_between "the same at 1 ms, in percent" 100 135 $((half * 100 / floor))
	[ -n "$PEERS" ] || continue
	read -r peer_half peer_busy peer_idle </tmp/peer1
	check_between "half load: at most 0.4 of peer1" 0 $((peer_half * 4 / 10)) "$half"
	check_between "cached: at most 1/50 of its interrupts" -20 $((peer_busy / 50)) "$busy"
	check_between "idle: at most 1/50 of its interrupts" -20 $((peer_idle / 50)) "$idle"
done
read -r half _ </tmp/memweir-off
check_between "an unlimited core loses nothing, instructions a period" -10 10 "$half"
