#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What watching a deadline adds to the shortest step of a program, for each thread that it wakes.
# lab: --exact --cpus 4 --quiet
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh

least=''

# cost WAIT MEMBERS [WHY IT IS MISSED]: the logger is one.
cost() {
	local free each

	memweirctl clear
	sleep 2
	take relay 0 1000 "$1"
	free=$least
	memweirctl apply watch.toml
	take relay 0 1000 "$1"
	each=$(((least - free) / $2))
	figure "a step that waits for $1: ns for each of $2 members" $each
	check_between "  under 2.5 us" 1 2500 $each
	known_fault "${3-}" check_between "  at most 1 us" 1 1000 $each
}

load
taskset -p 8 $$ >/dev/null
printf 'version = 3\ndeadlines = ["first=1ms"]\n' >watch.toml
cost nothing 2
cost nap 2 "a member pays for each of its sleeps"
cost reply 3 "a member pays for each of its sleeps"
