#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# On a kernel as Debian boots it, each wait that the module imposes has a documented cause.
# lab: --exact --cpus 2
# kernels: arm64-6.1 arm64-6.1-rt arm64-6.12
# tiers: test matrix
# phases: 3
# shellcheck source=tests/guest/tools/bystanders.sh
. /lib/bystanders.sh

T=/sys/kernel/tracing

# judge_trace HOG BYSTANDER: a wait belongs to the sample before it, which has the mode.
judge_trace() {
	awk -v hog="$1" -v bystander="$2" '
		function field(name) {
			match($0, " " name "=[0-9]+")
			return substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 2) + 0
		}
		/memweir_sample:/ { user = field("user") }
		/memweir_task_hold:/ { sleeps++; strangers += field("pid") != hog }
		/memweir_irq_hold:/ {
			waits++
			unexplained += user || field("pid") == bystander
			longest = field("wait_ns") > longest ? field("wait_ns") : longest
		}
		END { printf "sleeps=%d strangers=%d waits=%d unexplained=%d longest=%d\n",
			sleeps, strangers, waits, unexplained, longest }' $T/per_cpu/cpu1/trace
}

sleeps='' strangers='' waits='' unexplained='' longest=''
start_hog held -c 1 -k 32 -t 5000
hog=$!
bystander wake 1 90 1400 >/dev/null &
usleep 50000
put cpu1/read/limit 100M
# Over a second, in which most of the kernel's chores come round.
for event in sample task_hold irq_hold; do
	echo 1 >$T/events/memweir/memweir_$event/enable
done
usleep 1100000
# Kernel code on the spent core, so that there are waits to explain.
taskset 2 dd if=/dev/zero of=/dev/null bs=256K count=1 2>/dev/null &
stranger=$!
wait $stranger
echo 0 >$T/tracing_on

take judge_trace $hog "$(pidof bystander)"
check "no event was lost" grep -x 'overrun: 0' $T/per_cpu/cpu1/stats
check_between "the hog sleeps in each window" 1100 1300 $((sleeps - strangers))
check_eq "no one else does but the second hog" "$strangers" \
	"$(grep -c "memweir_task_hold: .* pid=$stranger " $T/per_cpu/cpu1/trace)"
check_between "waits in an interrupt" 1 100000 "$waits"
check_eq "those that struck user mode, or the FIFO task" 0 "$unexplained"
# A wait looks at the clock after each yield, which takes 250 ns.
check_between "the longest, ns" 1 50500 "$longest"
