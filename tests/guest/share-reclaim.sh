#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Reclaim lends what a core does not use, once, and a lender loses nothing.
# lab: --exact --cpus 4 --quiet
# kernels: arm64-6.1 arm64-6.1-rt arm64-debug
# tiers: test matrix debug
# phases: 3
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=max,100M,100M reclaim=1
start=$(($(hog now) + 200))
start_hog early -c 1 -a $start -t 100 -n 3
start_hog late -c 2 -a $((start + 100)) -t 100 -n 1 -z
# A quiet core would charge the start of that hog to the window in which it wakes.
usleep 250000
get cpu2/read/events >/dev/null
wait

result early 1
check_between "one hog beside an idle core, KiB/s" $((204800 * 90 / 100)) $((204800 * 102 / 100)) "$rate"
result late
check_rate "the lender, once it is busy" 100 2
# The wake-up's own misses are charged too, and PREEMPT_RT has more.
least=$([ -e /sys/kernel/realtime ] && echo 85 || echo 90)
check_between "in the window in which it wakes, bytes" $((104857 * least / 100)) 110000 "$first"
check_between "in the next, bytes" $((104857 * 97 / 100)) 110000 "$second"
lender=$rate
result early 2
rate=$((rate + lender))
check_rate "two hogs together" 200 2
result early 3
check_between "alone again, KiB/s" $((204800 * 90 / 100)) $((204800 * 102 / 100)) "$rate"

put cpu2/read/limit max
check_holds "a lender that leaves takes its offer along" 1
put cpu2/read/limit 100M
put reclaim 0
check_holds "with reclaim off" 1
