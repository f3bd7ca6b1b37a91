#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The module unloads beside a FIFO hog. On PREEMPT_RT that starves RCU, and so any rmmod.
# lab: --exact --cpus 2
# kernels: arm64-6.1 arm64-newest
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

taskset -p 1 $$ >/dev/null
for limit in max 100M; do
	load read_limit=max,$limit
	start_hog fifo -c 1 -k 64 -t 60000 -w 100000 -s 80
	usleep 130000
	check "rmmod beside a FIFO hog, with a limit of $limit" timeout 5 rmmod memweir
	kill $!
	wait
done
