#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The thread that holds whole cores, where tasks cannot be held.
# lab: --exact
# kernels: arm64-6.1 arm64-newest armhf-6.1
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

threads() {
	grep -h memweir/ /proc/[0-9]*/comm 2>/dev/null
}

load
check_eq "this kernel passes the proof, and has no thread" "task " "$(get hold) $(threads)"
load hold_thread=1 read_limit=100M
check_eq "the thread on request" "thread memweir/0" "$(get hold) $(threads)"
check_logged "the log says what that costs" 1 "bystanders stall"
check_holds "a normal task" 0
measure -s 99 -t 50
check_rate "FIFO 99" 100 2
