#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# doctor, selftest and dt check, on machines with real faults. FAULT names the boot's.
# lab: --exact --env FAULT=none
# lab: --exact --env FAULT=no-pmu --pmu none
# lab: --exact --env FAULT=no-interrupt --pmu no-irq
# lab: --exact --env FAULT=never-fires --pmu wrong-irq
# lab: --exact --env FAULT=option-off --append highres=off --append initcall_blacklist=armv8_pmu_driver_init
# kernels: arm64-6.1
# tiers: test
. /lib/test.sh

# finds VERDICT CURE [OPTION]...
finds() {
	local verdict="$1" cure="$2" status=1

	shift 2
	[ "$verdict" != ok ] || status=0
	memweirctl doctor "$@" >report 2>&1
	check_eq "doctor's status for $verdict" $status $?
	check_eq "doctor's verdict" "$verdict" "$(awk '$1 == 0 { print $NF }' report)"
	check "doctor says '$cure'" sh -c "tr -s ' \n' ' ' <report | grep -F -- '$cure'"
}

# tree_is FINDING STATUS
tree_is() {
	memweirctl dt check --json >tree
	check_eq "dt check's status on the live tree" "$2" $?
	check "the live tree's finding is $1" grep "\"worst\": \"$1\"" tree
}

case $FAULT in
none)
	finds ok 'All is well'
	tree_is described 0
	check_eq "a user who cannot read the blob gets the same" "$(cat tree)" \
		"$(su nobody -c 'memweirctl dt check --json')"
	check "doctor asks that user for root" sh -c "su nobody -c 'memweirctl doctor' 2>&1 | grep root"

	finds dead-event 'event 0x77 counts next to nothing under a load that reads' --read-event 0x77
	finds dead-event write_event= --write-event 0x77

	take-counters >taken &
	until [ -s taken ]; do sleep 0.01; done
	finds counters-taken 'Stop the other users'
	kill $!
	wait

	check "the module loads" insmod /lib/memweir.ko read_limit=200M
	finds ok 'All is well'
	;;
no-pmu)
	finds no-pmu 'look up PMUIRQ'
	tree_is no-node 1
	;;
no-interrupt)
	finds no-interrupt 'the module polls'
	tree_is no-interrupt 1
	;;
never-fires)
	finds never-fires 'names the wrong interrupt'
	tree_is described 0
	;;
option-off)
	finds option-off CONFIG_HW_PERF_EVENTS=y
	check "doctor names the timers too" grep CONFIG_HIGH_RES_TIMERS=y report
	;;
esac

if [ "$FAULT" != none ]; then
	memweirctl selftest --size 2M --duration 10ms >report
	check_eq "selftest's status" 1 $?
	check "selftest's verdict" grep "^$FAULT  *interrupts, CPU 0" report
fi
