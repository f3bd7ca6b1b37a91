#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Hogs on three cores make a loop on the fourth miss its deadline, until one tune protects it.
. /usr/local/bin/lib.sh
. /lib/test.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

echo
echo "2. Keeping a deadline of 90 us (simulated: four cores share one modelled DRAM channel)"
echo "   The loop reads 128 KiB each millisecond at SCHED_FIFO 80, and knows nothing of memweir."
echo
insmod /lib/memweir.ko
show memweirctl tune --deadline 90us --patterns write --size 2M -o loop.toml -- scene loop -n 40

echo
heading "By the loop's and the hogs' own count"
play -n 100
row alone
start_hogs
play -n 100
row "beside three hogs"
memweirctl apply loop.toml
play -n 100
row "after memweirctl apply loop.toml"
[ "${misses-}" = 0 ] || echo "RCU's callbacks can still run in a step on this kernel: see docs/performance.md."
check_eq "the loop timed all its steps" 100 "${steps-}"
