#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A real-time hog below throttle_priority sleeps. 5.10 lets a module choose only 1 or 50.
# lab: --exact
# kernels: arm64-6.1 arm64-newest
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=100M irq_hold_us=0
put throttle_priority 99
measure -s 60 -t 100
check_rate "FIFO 60 below throttle_priority" 100 2
