#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Four cores take their own overflows through the combiner, under four limits.
# HOTPLUG=keeps or HOTPLUG=loses then says what offlining must do to the routing.
# lab: --exact --cpus 4
# kernels: exynos4412
# tiers: matrix
. /lib/test.sh

limit_of() {
	echo $((20 * ($1 + 1) << 20))
}

# taken OWNER CPU: how often CPU has taken OWNER's interrupt.
taken() {
	awk -v row="$1" -v cpu="$2" '/arm-?pmu/ && n++ == row { print $(cpu + 2) }' /proc/interrupts
}

# verdicts: one word for each CPU.
verdicts() {
	memweirctl doctor --json | sed -n 's/.*"verdict": "\(.*\)".*/\1/p' | xargs
}

# regulates WHEN MODE...: by the load's own count, and in each CPU's MODE.
regulates() {
	local when="$1" cpu limit before span=100ms

	for cpu in 0 1 2 3; do
		taken $cpu $cpu >taken.$cpu
	done
	# A polled core starts with some milliseconds of debt, from the burst before its first poll.
	[ "$5" != poll ] || span=500ms
	memweirctl load --cpus 0-3 --size 2M --duration $span --csv >rates
	for cpu in 0 1 2 3; do
		shift
		limit=$(limit_of $cpu)
		check_between "$when: cpu$cpu's bytes a second" $((limit * 95 / 100)) $((limit * 102 / 100)) \
			"$(awk -F, -v cpu=$cpu '$1 == cpu { print $5 + 0 }' rates)"
		check_eq "$when: cpu$cpu's mode" "$1" "$(cat /sys/kernel/memweir/cpu$cpu/mode)"
		read -r before <taken.$cpu
		[ "$1" = poll ] ||
			check_between "$when: cpu$cpu's own overflows" 100 100000 $(($(taken $cpu $cpu) - before))
	done
}

load_module() {
	check "the module loads" insmod /lib/memweir.ko \
		read_limit="$(limit_of 0),$(limit_of 1),$(limit_of 2),$(limit_of 3)"
}

replug() {
	local cpu

	for cpu in 1 2 3; do
		check "cpu$cpu goes offline" sh -c "echo 0 >/sys/devices/system/cpu/cpu$cpu/online"
		check "cpu$cpu comes back" sh -c "echo 1 >/sys/devices/system/cpu/cpu$cpu/online"
	done
}

trouble='WARNING:|BUG:|Oops|nobody cared'
dmesg -c >/dev/null
check_eq "doctor finds all well" "ok ok ok ok" "$(verdicts)"
load_module
regulates "at first" overflow overflow overflow overflow

case ${HOTPLUG-} in
keeps)
	replug
	regulates "after hotplug" overflow overflow overflow overflow
	check "the module unloads" rmmod memweir
	check_eq "doctor still finds all well" "ok ok ok ok" "$(verdicts)"
	;;
loses)
	replug
	regulates "after hotplug" overflow poll poll poll
	check "the module unloads" rmmod memweir
	check_eq "doctor finds the lost routes" "ok wrong-core wrong-core wrong-core" "$(verdicts)"
	# Part of the fault: the kernel disables a stray interrupt that fires for long enough.
	trouble=${trouble%|*}
	;;
esac

# The runner cannot tell an old kernel's messages from the script's.
check_eq "the kernel reports no bug" "" "$(dmesg | grep -E "$trouble")"
