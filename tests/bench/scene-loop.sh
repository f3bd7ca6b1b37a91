#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The first scene: a loop with a deadline of 90 us, which knows nothing of memweir, beside three hogs.
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

bench='--patterns write --size 2M'

# The most that lets 200 steps keep the deadline, to 5 MiB/s, at its shortest period.  Longer
# periods only make the bursts longer.
peer_at_its_best() {
	local passing=20 failing=260 limit

	insmod "/lib/$1.ko" g_period_us=100
	while [ $((failing - passing)) -gt 5 ]; do
		limit=$(((passing + failing) / 2))
		limit_peer $limit
		play -n 200
		if [ "$misses" = 0 ]; then passing=$limit; else failing=$limit; fi
	done
	limit_peer $passing
	play -n 2000
	row "MemGuard ($1) at its best: $passing MiB/s, 100 us"
	rmmod memguard
}

limit_peer() {
	echo "mb 20000 $1 $1 $1" >/sys/kernel/debug/memguard/read_limit
	echo "mb 20000 20000 20000 20000" >/sys/kernel/debug/memguard/write_limit
	usleep 3000
}

printf '\nA loop of 128 KiB a millisecond, with a deadline of 90 us (simulated DRAM)\n'
load
# shellcheck disable=SC2086 # several words
memweirctl tune --deadline 90us $bench -o tuned.toml --json -- scene loop -n 100 >tuned
check_eq "tune" 0 $?
check_between "its trials" 1 40 "$(field trials tuned)"

heading ''
play -n 2000
row alone
alone=$worst
start_hogs
play -n 200
row "no limits"
full=$hogs
memweirctl set --cpus 1-3 --read 200M --write 200M
play -n 200
row "limits of 200M"
memweirctl set --period 100us
play -n 200
row "the same with a period of 100 us"
memweirctl apply tuned.toml
play -n 2000
row "as tuned"
check_between "the worst step, against 1.2 times that alone, ns" 1 $((alone * 12 / 10)) "$worst"
check_between "the hogs, against 95% of their rate, MiB/s" $(((full * 95 + 99) / 100)) $((full * 2)) "$hogs"
rmmod memweir
for peer in $PEERS; do
	peer_at_its_best "$peer"
done
stop_cast

load
memweirctl set --cpus 1-3 --read 200M --write 200M
# shellcheck disable=SC2086 # several words
{
	memweirctl verify --deadline 90us $bench --json --verbose -- scene loop -n 300 >report 2>said
	check_eq "verify fails the limits of 200M" 1 $?
	heard said
	# Its steps end at the task switch, a little after the loop's own.
	check_between "and counts the loop's misses, and at most its close calls" "$misses" \
		$((misses + close)) "$(field missed report)"
	memweirctl verify --config tuned.toml $bench --html /out/loop.html -- scene loop -n 300 2>/dev/null
	check_eq "verify passes the tuned settings" 0 $?
}
