#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Every kernel records, down a pipe, and its events mean the same.
# lab: --exact
# boot: own
# tiers: matrix
. /lib/test.sh

cd /tmp || exit 1
memweirctl trace record -o - -a locks -p trace-known:sleep_and_compute -- \
	sh -c 'trace-known call 3; trace-known deadlock' 2>err | cat >recording
check_eq "calls with the right values" trace-known,2 \
	"$(memweirctl trace calls sleep_and_compute - --where 'arg1>=2,ret>=4' --csv <recording |
		sed -n 2p | cut -d , -f 1,2)"
check_eq "threads in the deadlock" 2 \
	"$(memweirctl trace locks recording --only deadlocks --csv | grep -c '^1,')"
check "interrupts wake tasks" \
	sh -c 'memweirctl trace report recording --only latency --top 99 | grep trace-known'
check_eq "nothing stays behind" "" \
	"$(ls /sys/kernel/tracing/instances && cat /sys/kernel/tracing/dynamic_events)"
