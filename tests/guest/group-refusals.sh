#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What a group cannot be is refused, and the last of 256 holds like the first.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-newest arm64-debug
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

tolerance=$([ "$TIER" = debug ] && echo 10 || echo 2)

# refused FILE ERROR VALUE...
refused() {
	local file="$1" error="$2" value wrong=''

	shift 2
	for value; do
		echo "$value" 2>/tmp/error >"$M/$file"
		grep -q "$error" /tmp/error || wrong="$wrong '$value': $(cat /tmp/error)"
	done
	check_eq "$file: $error" "" "$wrong"
}

make_cgroup
load
refused groups/add "Invalid argument" "" batch /a/ //a /a//b /a/../b /a/.
refused groups/add "too long" "/$(printf '%01000d' 1)"
refused groups/remove "No such file" /none
add_group /g1
refused "$group/read/limit" "out of range" 1K
put "$group/read/limit" 2M
refused period_us "out of range" 100
put "$group/read/limit" max
check_eq "a group with no limit needs no counter" off "$(get cpu0/state)"

for i in $(seq 256); do
	put groups/add "/g$i"
done
refused groups/add "No space" /one-more
check_logged "the log says why" 1 "256 groups already"
make_cgroup /g256
add_group /g256 read/limit=100M
measure -g $G/g256 -t 100
check_rate "the last of 256 groups" 100 "$tolerance"
rmdir $G/g256

load hold_thread=1
refused groups/add "not supported" /a
refused protect_priority "not supported" 80
