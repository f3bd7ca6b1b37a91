#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# That loop, which reads 128 KiB a millisecond, beside three hogs (simulated DRAM).
# lab: --dram --cpus 4
# lab: --dram --cpus 4 --quiet
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

load
play_figures alone -n 100
start_hogs
play_figures "no limits" -n 20
memweirctl apply /usr/local/bin/loop.toml
play_figures "as tuned" -n 100

if [ -n "$QUIET" ]; then
	check_eq "misses as tuned" 0 "$misses"
else
	known_fault "RCU's callbacks can run in a protected step" check_eq "misses as tuned" 0 "$misses"
	load read_limit=max,200M,200M,200M write_limit=max,200M,200M,200M
	play_figures "limits of 200M" -n 40
	put period_us 100
	play_figures "the same at a period of 100 us" -n 40
fi
