#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The module loads, regulates and unloads with many CPUs.
# lab: --exact --cpus 64 --timeout 900
# kernels: arm64-6.1
# tiers: stress
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=100M
check_eq "limited CPUs" 64 "$(cat $M/cpu*/state | grep -c 'limited\|held')"
start=$(($(hog now) + 300))
for cpu in 0 31 63; do
	start_hog $cpu -c $cpu -a $start -t 100
done
wait
for cpu in 0 31 63; do
	result $cpu
	check_rate "cpu$cpu" 100 2
done
check "unloading" rmmod memweir
