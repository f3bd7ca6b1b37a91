#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# No scheduling class gets past a limit, with the scheduler's settings as they are.
# lab: --exact
# kernels: arm64-6.1 arm64-5.10 arm64-6.1-rt arm64-newest
# tiers: test matrix
# phases: 3
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

check_bound() {
	check_rate "$1" 100 2
	check_between "$1, worst 10 ms, KiB/s" 1 $((102400 * 125 / 100)) "$peak"
}

# Newer kernels leave it to the fair server alone.
check "RT throttling or the fair server is on" grep -qsxE '950000|50000000' \
	/proc/sys/kernel/sched_rt_runtime_us /sys/kernel/debug/sched/fair_server/cpu0/runtime
insmod /lib/lab.ko
load read_limit=100M

measure -t 2500
check_bound "a normal task"
check_between "its windows that the scheduler left alone, %" 90 100 "$calm"
check_between "the worst of those, bytes" 1 $((104857 * 103 / 100)) "$worst"

span=$([ "$TIER" = matrix ] && echo 100 || echo 300)
for class in 50 99 deadline; do
	measure -s $class -t "$span"
	check_bound "class $class"
done

# check_calls WHAT CALLS: so many calls of 2 MiB may be let through, as the scheduler wants the CPU.
check_calls() {
	check_between "$1, KiB/s" $((102400 * 98 / 100 - $2 * 2048000 / span)) \
		$((102400 + ($2 ? 2048000 / span : 2048))) "$rate"
	check_between "$1, worst 10 ms, KiB/s" 1 $((102400 + ($2 ? 204800 : 25600))) "$peak"
}

# Only the watchdog's thread outranks FIFO 99, every 4 s.
watchdog_runs() {
	sed -n 's/^voluntary_ctxt_switches:[[:space:]]*//p' "$(grep -l '^Name:.migration/0$' /proc/[0-9]*/status 2>/dev/null)"
}
before=$(watchdog_runs)
measure -p kernel -s 99 -t "$span"
check_calls "kernel code that cannot be preempted" $(($(watchdog_runs) > before))
measure -p kernel -t "$span"
check_calls "the same in a normal task, which kworkers outrank" 1
check_eq "nothing escaped" 0 "$(get cpu0/read/escaped)"

for hold in 50 20; do
	put irq_hold_us $hold
	echo 1 >/sys/kernel/debug/lab/late_ns
	measure -s 99 -t 60
	echo 0 >/sys/kernel/debug/lab/late_ns
	check_between "longest stretch with interrupts off at $hold us, ns" $((hold * 800)) \
		$((hold * 1000 + 10000)) "$(cat /sys/kernel/debug/lab/late_ns)"
done

load read_limit=100M irq_hold_us=0
measure -s 99 -t 10
check_free "FIFO 99 with irq_hold_us=0"
# A run that is 50 ms longer shows what escapes in 50 ms.
short=$(get cpu0/read/escaped)
measure -s 99 -t 60
rate=$((rate - 102400))
check_between "what escaped is counted, KiB/s" $((rate * 95 / 100)) $((rate * 105 / 100)) \
	$((($(get cpu0/read/escaped) - 2 * short) * 64 * 20 / 1024))
check_eq "with no wait in an interrupt" 0 "$(get cpu0/nr_irq_holds)"
