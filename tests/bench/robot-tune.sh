#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# tune, for that loop with 150 us and a 30 Hz job with 33 ms, beside a cgroup of hogs.
# lab: --dram --cpus 4
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

load
start_batch
# A tenth above the worst step that the loop measures as tuned.
check "tune" memweirctl tune --deadline control=165us --deadline vision=33ms --limit-cgroup /batch \
	-o /out/robot.toml -- scene loop -n 200 -d 150 -v 33000 -l
