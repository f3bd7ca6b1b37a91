#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Groups and cgroups come and go, tasks move and die, CPUs and the module too, all in real time.
# lab: --cpus 2
# kernels: arm64-6.1 arm64-6.1-rt amd64-6.1 arm64-debug
# tiers: matrix debug races stress
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# repeat COMMAND...: in the background, until the test ends. Any step may lose a race.
repeat() {
	while [ ! -e /tmp/stop ]; do
		"$@"
		usleep 10000
	done 2>/dev/null &
}

# shellcheck disable=SC2317 # called by repeat
{
	limit() {
		for path in /keep /keep/inner /churn; do
			echo $path >$M/groups/add
		done
		for file in "$M"/groups/*/read/limit "$M"/groups/*/read/protected_limit; do
			echo 10M >"$file"
		done
		usleep 50000
		cat "$M"/groups/*/nr_throttled >>/tmp/holds
		echo /keep/inner >$M/groups/remove
		echo /churn >$M/groups/remove
	}

	churn() {
		mkdir $G/churn
		start_hog brief -g $G/churn -t 5000
		usleep 50000
		kill -KILL $!
		wait $!
		rmdir $G/churn
	}

	move() {
		for cgroup in /keep/inner "" /keep; do
			echo "$hog" >"$G$cgroup/cgroup.procs"
			usleep 20000
		done
	}

	ask() {
		holder ask "$(printf 'group=/churn\ngroup/read/limit=80M')" enter leave
		holder experiment ask "$(printf 'protect_priority=1\nperiod_us=2000')"
	}
}

make_cgroup /keep/inner
load
start_hog keep -g $G/keep -t 1000000 -w 100000
hog=$!
for task in limit churn move ask; do
	repeat $task
done

cycles=$(by_tier 8 1000)
for cycle in $(seq "$cycles"); do
	usleep "$(by_tier 150000 30000)"
	[ $((cycle % $(by_tier 4 20))) -ne 0 ] || { set_online 1 0 && set_online 1 1; }
	# An open /dev/memweir keeps the module in, as it should.
	until rmmod memweir 2>/dev/null; do usleep 1000; done
	# In real time the debug kernel is too slow to spend a budget in a window of 1 ms.
	load period_us=$((cycle % 2 ? 1000 : 20000))
done
# A slow guest may not have come as far as a hold in any cycle.
for _ in $(seq 300); do
	! grep -qsv '^0$' /tmp/holds || break
	usleep 100000
done
touch /tmp/stop
kill $hog
wait
check "tasks were held meanwhile" grep -qv '^0$' /tmp/holds

load period_us=20000
add_group /keep read/limit=10M
measure -g $G/keep -t 2000 -w 20000
check "afterwards, at most the limit: $rate KiB/s" test "$rate" -le $((10240 * 102 / 100))
check_between "and the task got its turns" 10 100000 "$(get "$group/nr_throttled")"
check "no cgroup is kept alive" rmdir $G/keep/inner $G/keep
