#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# With no PMU, memweirctl says so and sets nothing.
# lab: --pmu none
# tiers: test
. /lib/test.sh

insmod /lib/memweir.ko
memweirctl set --cpus all --period 2ms --read 100M 2>err
check_eq "set fails" 1 $?
check "it names the cause" grep 'no PMU.*nothing was changed' err
check "it names the cure" grep 'memweirctl doctor' err
check_eq "nothing changed" "1000 max" \
	"$(cat /sys/kernel/memweir/period_us /sys/kernel/memweir/cpu0/read/limit | xargs)"
check "events says so" sh -c 'memweirctl events | grep "no PMU"'
