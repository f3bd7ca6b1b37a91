#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Scripts written for MemGuard run on memguard.ko.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-newest armhf-6.1 arm64-debug
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

D=/sys/kernel/debug/memguard

load read_limit=max,max,70M period_us=2000
check "the script runs" sh /lib/memguard-script.sh /lib/memguard.ko
{ read -r rate && check_rate "mb 200" 200 2 && read -r rate; } </tmp/rates
check_between "1000 write-backs a period, KiB/s" 61250 63750 "$rate"
check_between "the hog's usage, %" 98 102 "$(awk '/^EWMA.2/ { print $3 }' /tmp/usage)"
check_eq "unloading restores memweir's settings" "max 73400320 2000" \
	"$(get cpu1/read/limit) $(get cpu2/read/limit) $(get period_us)"

# limits BETWEEN LAST_RT BUDGET MIB...
limits() {
	local between="$1" last="$2" cpu

	shift 2
	printf 'cpu  |budget (MB/s)\t RT?\n-------------------------------\n'
	for cpu in 0 1 2 3; do
		printf 'CPU%d: %d (%dMB/s)%b%s\n' $cpu "$1" "$2" "$between" \
			"$([ $cpu = 3 ] && echo "$last" || echo No)"
		shift 2
	done
}
{
	limits '\t ' No 16384 1000 16384 1000 16384 1000 16384 1000
	limits ' ' No 8192 500 8192 500 8192 500 8192 500
	limits '\t ' Yes 1638 100 3276 200 4915 300 6553 400
	limits ' ' Yes 8000 489 8000 489 1000 62 8000 489
	printf 'reclaim: 1\nexclusive: 5\nactive: 0-3\n\nthrottle: \n\n'
	printf 'EWMA[%d]:N N N N N \n' 0 1 2
	printf '<overall>----\nN N N N \n'
} >/tmp/expected
check "the files read as MemGuard's do" diff /tmp/expected /tmp/text

insmod /lib/memguard.ko g_hw_type=armv7 g_hw_counter_id=0x17
echo "mb 100 100" >$D/limit
check_eq "the older limit file" "CPU1: 1638 (100MB/s)" "$(grep CPU1 $D/limit)"
echo rt 1 1 >$D/control
measure -c 1 -t 5
check_free "an rt core"
echo rt 1 0 >$D/control

before=$(cat $D/read_limit)
dmesg -c >/dev/null
for write in "read_limit:" "read_limit:mb" "read_limit:mb 200 -1" "read_limit:mb 200 0" \
	"read_limit:200 fast" "control:exclusive 1" "control:rt 9 1" "control:bwlock 1" "usage:0"; do
	check "EINVAL and a log line for $write" sh -c \
		"echo '${write#*:}' 2>&1 >$D/${write%%:*} | grep -q Invalid && dmesg -c | grep -q memguard:"
done
check_eq "they changed nothing" "$before" "$(cat $D/read_limit)"
rmmod memguard
for parameter in g_period_us=0 g_hw_type=soft g_read_counter_id=0x11; do
	check "insmod refuses $parameter" sh -c "! insmod /lib/memguard.ko $parameter"
done
check_eq "and memweir is as it was" "73400320 0x17" "$(get cpu2/read/limit) $(get cpu2/read/event)"
