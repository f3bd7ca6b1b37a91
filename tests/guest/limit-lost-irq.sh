#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# An interrupt that stops arriving is noticed. On amd64 it is an NMI, which cannot be masked.
# lab: --exact
# kernels: arm64-6.1 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

load read_limit=100M
check_eq "overflows arrive" overflow "$(get cpu0/mode)"
insmod /lib/lab.ko
awk '/arm-pmu/ { print $1 + 0 }' /proc/interrupts >/sys/kernel/debug/lab/mask_irq
# Enough to pass a grant, which the next heartbeat finds.
measure -t 1
sleep 2
check_eq "an interrupt that stops arriving is noticed" poll "$(get cpu0/mode)"
check_holds "and the limit holds by polling" 0
echo 0 >/sys/kernel/debug/lab/mask_irq
