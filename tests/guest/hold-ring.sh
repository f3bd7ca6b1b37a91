#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# io_uring's polling thread owns a lock wherever it could be held, so it is paced.
# lab: --exact --cpus 2
# kernels: arm64-6.1 arm64-6.12
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

T=/sys/kernel/tracing

taskset -p 2 $$ >/dev/null
stage group read/limit=100M
echo 1 >$T/events/memweir/memweir_task_hold/enable
take actor join $BATCH work sqpoll 200
check_between "its traffic, KiB/s" $((102400 / 2)) $((102400 * 115 / 100)) "$rate"
check_eq "its holds" 0 "$(grep -c 'comm=iou-sqp' $T/trace)"
check_between "its waits in an interrupt" 100 100000 \
	$(($(get cpu0/nr_irq_holds) + $(get cpu1/nr_irq_holds)))
echo 0 >$T/events/memweir/enable
