#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The second scene: that loop with 150 us and a 30 Hz job with 33 ms, beside unpinned hogs in a
# cgroup and a logger among them that shares a priority-inheritance mutex with the loop.
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

robot='-d 150 -v 33000 -l'

robot_row() {
	# shellcheck disable=SC2086 # several words
	play -n "$2" $robot
	row "$1"
	printf '%-52s %5s %6s %14s\n' "  its 30 Hz job" "$frames" "$late" $(((slowest + 500) / 1000))
}

printf '\nA loop with 150 us and a 30 Hz job with 33 ms (simulated DRAM)\n'
load
heading ''
robot_row alone 200
start_batch
robot_row "no limits" 400
full=$hogs

# Being watched adds 20 us to a step that waits for the mutex, and tune keeps a tenth of the slack.
# shellcheck disable=SC2086 # several words
memweirctl tune --deadline control=185us --deadline vision=33ms --limit-cgroup /batch \
	-o tuned.toml -- scene loop -n 200 $robot
check_eq "tune" 0 $?
memweirctl apply tuned.toml
robot_row "as tuned" 1000
check_eq "misses of the loop and of the job" "0 0" "$misses $late"
check_between "the hogs, against 85% of their rate, MiB/s" $(((full * 85 + 99) / 100)) $((full * 2)) "$hogs"
