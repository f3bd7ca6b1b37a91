#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# With no PMU, page faults can be limited: here one stands for 4 KiB of reads.
# lab: --exact --pmu none --timeout 120
# kernels: amd64-*
# tiers: matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

EVENT="read_event=page-faults bytes_per_event=4096" PATTERN=fault

check "with no PMU, the default event is refused" \
	sh -c "insmod /lib/memweir.ko read_limit=100M 2>&1 | grep -q 'No such dev'"
# The kernel is still calibrating its clocks and probing devices.
sleep 5
load read_limit=max
measure -t 10
check_free "with no limit"
put cpu0/read/limit 100M
check_holds "a normal task" 0
put period_us 4096
measure -t 200 -w 4096
check_rate "at 4096 us" 100 2

# The least grant for a wait is a whole page, so the waits must be long.
put irq_hold_us 1000
measure -t 200 -w 4096 -s 99
check_rate "FIFO 99" 100 2

# Kernel code gets one fault for each wait.
put irq_hold_us 200
echo never >/sys/kernel/mm/transparent_hugepage/enabled
uptime_cs
began=$now_cs
dd if=/dev/zero of=/dev/null bs=50M count=1 2>/dev/null
uptime_cs
check_between "one call that takes 50 MiB, ms" 490 560 $(((now_cs - began) * 10))
