#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A section binds another core within 100 us.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-6.1-rt arm64-newest
# tiers: test matrix
# phases: 3
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=max,max,200M,200M read_protected_limit=max,50M,50M,50M
start=$(($(hog now) + 100))
start_hog 1 -c 1 -a $start -t 3
holder cpu 0 at $((start * 1000 + 300)) enter at $((start * 1000 + 5000))
wait
result 1
check_between "from entering to the other core's hold, us" 0 100 $((stall - 300))
