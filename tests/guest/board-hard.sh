#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# On a PMU as hard as silicon, a wrong event is noticed, calibrate cures it, and limits then hold.
# lab: --exact --cpus 2 --cache-kib 256 --hard a76 --env BEAT=32
# lab: --exact --cpus 2 --cache-kib 256 --hard a55 --env BEAT=16
# kernels: arm64-6.1
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh

T=/sys/kernel/tracing

# A kernel thread that wakes on a spent core is paced, and counts in nr_irq_holds too.
waits_of_kernel_threads() {
	sed -n 's/.*memweir_irq_hold: .* pid=\([0-9]*\) .*/\1/p' $T/trace | while read -r pid; do
		grep -s '^PPid:.2$' "/proc/$pid/status"
	done | wc -l
}

selftest() {
	memweirctl selftest --size 1M --duration 30ms "$@" >report 2>verdicts
}

load read_limit=max,100M
check_eq "the trial measures a beat" "$BEAT" "$(get cpu1/read/measured_bytes)"
check_logged "and has nothing to say" 0 "in the trial"

start_hog busy -c 1 -t 5000
usleep 50000
put cpu1/write/limit 100M
check_logged "nor on a busy core" 0 "in the trial"
kill $!
wait

load read_event=0x17 write_event=0x61 bytes_per_event=64 read_limit=max,100M write_limit=max,100M
check_logged "the log doubts an event that omits prefetches" 1 "cpu1: a read event stood for"
check_logged "and beats that are taken for lines" 1 "cpu1: a write event stood for $BEAT bytes"
says "so does status" "write event 0x61 measured $BEAT bytes, not 64" memweirctl status
memweirctl set --cpus 1 --write max 2>/dev/null
measure -c 1 -t 5
check_free "a stream does pass that limit"

selftest
check_eq "selftest fails" 1 $?
says "and names the cure" \
	"misses-traffic scale read.*--read-event 0x60 --read-bytes-per-event $BEAT.*wrong-scale scale write" \
	cat report
check "as the stream escapes" grep '^escapes  *accuracy read,' report

memweirctl clear
check "calibrate" memweirctl calibrate --size 1M --duration 1ms --output found.toml
check "its file applies" memweirctl apply found.toml
check_eq "with the bus events and their size" "0x60 $BEAT 0x61 $BEAT" \
	"$(cd "$M/cpu1" && cat read/event read/bytes_per_event write/event write/bytes_per_event | xargs)"

taskset -p 1 $$ >/dev/null
echo 1 >$T/events/memweir/memweir_irq_hold/enable
for pattern in read random chase write random-write zero; do
	case $pattern in
	*write | zero) direction='write' ;;
	*) direction='read' ;;
	esac
	for mib in 20 200 2000; do
		put "cpu1/$direction/limit" ${mib}M
		rate=$(memweirctl load --cpus 1 --pattern $pattern --size 1M --duration 50ms --csv |
			awk -F , 'NR == 2 { print int($5 / 1024) }')
		check_rate "$pattern at $mib MiB/s" $mib 5
	done
	put "cpu1/$direction/limit" max

	# This takes 35 ms, for which the program below has no time.
	: >$T/trace
	# A program starts and ends in the kernel, where it is paced; this one streams from 25 ms on.
	memweirctl load --cpus 1 --pattern $pattern --size 1M --duration 60ms >/dev/null &
	usleep 35000
	waits=$(get cpu1/nr_irq_holds) held=$(get cpu1/throttled_usec)
	for mib in 2000 200 20; do
		put "cpu1/$direction/limit" ${mib}M
		usleep 8000
	done
	put "cpu1/$direction/limit" max
	check_between "$pattern in user mode is held, us" 15000 30000 $(($(get cpu1/throttled_usec) - held))
	check_eq "with no wait in interrupt context" $((waits + $(waits_of_kernel_threads))) \
		"$(get cpu1/nr_irq_holds)"
	wait
done

taskset -p 3 $$ >/dev/null
hostname secret-host
memweirctl set --cgroup /secret-group --read 50M 2>/dev/null
memweirctl save before.toml
selftest --json
check_eq "now selftest passes" 0 $?
cat verdicts
check_eq "every check" "15 0" "$(grep -c '"verdict": "ok"' report) $(grep -c skipped report)"
check "its report has nothing private" sh -c '! grep secret report'
memweirctl save after.toml
check "the settings are as they were" cmp before.toml after.toml
