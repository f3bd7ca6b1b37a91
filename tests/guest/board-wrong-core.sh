#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The device tree has swapped the interrupts of CPUs 2 and 3.
# lab: --exact --cpus 4 --pmu crossed-irq
# kernels: exynos4412
# tiers: matrix
. /lib/test.sh

memweirctl doctor >report
check_eq "doctor's status" 1 $?
check_eq "doctor's verdicts" "ok ok wrong-core wrong-core" "$(awk '/^[0-3] / { print $NF }' report | xargs)"
check "it names where CPU 2's interrupt lands" grep '^CPU 2: IRQ [0-9]* lands on CPU 3\.' report
check "it names the cure" grep interrupt-affinity report
check_eq "the kernel has kept the interrupts" "" "$(dmesg | grep 'Disabling IRQ')"

memweirctl selftest --cpus 2 --size 2M --duration 10ms >report
check "selftest's verdict" grep '^wrong-core  *interrupts, CPU 2' report
