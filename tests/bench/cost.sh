#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What regulation costs a core that stays under its limit of 100 MiB/s.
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

# above_noise INSTRUCTIONS PERIOD_US: the kernel's own chores vary by 200 a millisecond.
above_noise() {
	if [ "${1#-}" -gt $(($2 / 5)) ]; then echo "$1"; else echo "<$(($2 / 5))"; fi
}

insmod /lib/lab.ko
# The first seconds after boot are not idle.
sleep 12
run_loads
base_half=$half base_cached=$cached base_busy=$busy base_idle=$idle

for period in 1000 100; do
	printf '\nCost at a period of %s us (emulated), beyond the kernel alone\n' $period
	printf '%-14s %26s %26s\n' '' 'instructions a period' 'interrupts a second'
	printf '%-14s %13s %12s %13s %12s\n' '' 'half load' 'cached' 'cached' 'idle'
	for who in memweir-off timer memweir-read memweir $PEERS; do
		regulate $who $period 100 100
		run_loads
		half=$(lost "$half" "$base_half" $period)
		busy=$((busy - base_busy))
		idle=$(((idle - base_idle) / 2))
		printf '%-14s %13s %12s %13d %12d\n' $who "$(above_noise "$half" $period)" \
			"$(above_noise "$(lost "$cached" "$base_cached" $period)" $period)" $busy $idle
		echo "$half $busy $idle" >/tmp/$who
	done

	read -r half busy idle </tmp/memweir
	read -r floor _ </tmp/timer
	percent=$((period == 1000 ? 135 : 150))
	check_between "half load: at most $percent% of a bare timer" "$floor" \
		$((floor * percent / 100)) "$half"
	[ -n "$PEERS" ] || continue
	read -r peer_half peer_busy peer_idle </tmp/peer1
	check_between "half load: at most 0.4 of peer1" 0 $((peer_half * 4 / 10)) "$half"
	check_between "cached: at most 1/50 of its interrupts" -20 $((peer_busy / 50)) "$busy"
	check_between "idle: at most 1/50 of its interrupts" -20 $((peer_idle / 50)) "$idle"
done
regulate memweir-off 100
check_between "an unlimited core loses nothing, instructions a period" -10 10 \
	"$(lost "$(work 0 $HALF_LOAD)" "$base_half" 100)"
