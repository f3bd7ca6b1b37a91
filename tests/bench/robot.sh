#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# That scene, in which a logger among the hogs shares a priority-inheritance mutex with the loop.
# lab: --dram --cpus 4
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

# robot LABEL STEPS
robot() {
	play_figures "$1" -n "$2" -d 150 -v 33000 -l
	figure "$PROFILE, $1: worst frame, us" $((slowest / 1000))
}

load
robot alone 100
start_batch
robot "no limits" 66
memweirctl apply /usr/local/bin/robot.toml
robot "as tuned" 100
check_eq "misses of the job" 0 "$late"
check_between "the loop keeps the deadline that tune was given, ns" 1 165000 "$worst"
known_fault "a step that waits for the mutex can take over 150 us" \
	check_eq "misses of the loop" 0 "$misses"
