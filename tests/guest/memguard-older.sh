#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Scripts for MemGuards from before write limits get what they ask for, or a log line.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-debug armhf-*
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

D=/sys/kernel/debug/memguard

start() {
	[ ! -d $D ] || rmmod memguard
	dmesg -c >/dev/null
	insmod /lib/memguard.ko "$@" || test_record FAIL "insmod $*"
}

# in_mib read|write
in_mib() {
	cat $M/cpu*/"$1"/limit | awk '{ print $1 == "max" ? $1 : $1 / 1048576 }' | xargs
}

# Away from the hog, and on the CPU whose limit is lifted below.
taskset -p 4 $$ >/dev/null
load period_us=1000
start
echo mb 800 800 800 800 >$D/limit
measure -c 1 -p write -t 20
check_rate "a writer under 'limit' alone" 800 3
check_logged "the log says why" 1 'writes are not limited'

start
echo mb 300 >$D/write_limit
echo mb 2000 >$D/limit
check_eq "write limits that were asked for stay" "300 500 500 500" "$(in_mib write)"
start g_write_counter_id=0x18 g_hw_counter_id=0x17
check_eq "also with a write event" "500 500 500 500" "$(in_mib write)"
start g_hw_type=armv7
check_eq "an older parameter lifts them" "max max max max" "$(in_mib write)"

start
echo 60 40 >$D/limit
check_eq "small numbers stay events" "60 40" "$(cat $M/cpu[01]/read/budget | xargs)"
check_logged "with a warning" 1 'taken as events.*60 is 3750 KB/s.*maxbw'
echo 70 10 10 10 >$D/limit
check_eq "unless they are too small for that" "1470 210 210 210" "$(in_mib read)"
echo maxbw 1000 >$D/control
echo 60 40 >$D/limit
check_eq "or maxbw was set" "600 400 210 210" "$(in_mib read)"
check_logged "which the log says" 1 'percentages of 1000 MB/s'
echo 1 2 3 4 >$D/share
check_eq "weights" "100 200 300 400" "$(in_mib read)"
echo maxbw 2000 >$D/control
check_eq "follow maxbw" "200 400 600 800 maxbw: 2000 (MB/s)" "$(in_mib read) $(head -1 $D/control)"
echo bw_lock 1 50 >$D/limit
echo bw_unlock 2 >$D/limit
check_eq "bw_lock and bw_unlock" "200 50 max 800" "$(in_mib read)"

echo 0 >$D/failcnt
measure -c 1 -t 20
check_between "failcnt counts holds" 20 "$(get cpu1/nr_throttled)" \
	"$(awk '/^throttled/ { print $3 }' $D/failcnt)"
echo 0 >$D/failcnt
check_eq "until it is reset" 0 "$(awk '/^throttled/ { print $3 }' $D/failcnt)"

for refusal in "control:exclusive 1:stays 0" "control:taskprio 1:memweirctl run" \
	"control:bwlockmode 1:memweirctl protect" "control:maxbw 0:nothing was changed" \
	"share:1 x:nothing was changed" "share:1 1 1 99999:nothing was changed" \
	"limit:bw_lock 9 50:nothing was changed" "limit:50 0:nothing was changed"; do
	write=${refusal%:*}
	dmesg -c >/dev/null
	check "$write is refused" sh -c "! echo '${write#*:}' >$D/${write%%:*}"
	check_logged "and the log says '${refusal##*:}'" 1 "${refusal##*:}"
done
check_eq "they changed nothing" "200 50 max 800" "$(in_mib read)"

start g_use_reclaim=1 g_budget_max_bw=2000 g_budget_pct=50,10 g_use_bwlock=1 g_test=3
check_eq "g_use_reclaim" 1 "$(get reclaim)"
check_eq "g_budget_pct" "1000 200 500 500" "$(in_mib read)"
check_logged "what is ignored is logged" 2 'memguard: g_.* is ignored'
rmmod memguard
check "a percentage too small is refused" sh -c '! insmod /lib/memguard.ko g_budget_max_bw=1'
check_eq "and memweir is as it was" "max max max max 0" "$(in_mib read) $(get reclaim)"
