#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Every kernel records, down a pipe, and its events mean the same.
# lab: --exact
# tiers: matrix
. /lib/test.sh

cd /tmp || exit 1
line=trace-known.c:$(trace-known line)
spots=trace-known:$line,trace-known:twice+0
memweirctl trace record -o - -a locks -p "trace-known:sleep_and_compute,$spots" -- sh -c \
	'trace-known call 3; trace-known deadlock; trace-known locks >addresses; trace-known line' \
	2>err | cat >recording
check_eq "calls with the right values" trace-known,2 \
	"$(memweirctl trace calls sleep_and_compute - --where 'arg1>=2,ret>=4' --csv <recording |
		sed -n 2p | cut -d , -f 1,2)"
check_eq "threads in the deadlock" 2 \
	"$(memweirctl trace locks recording --only deadlocks --csv | grep -c '^1,')"
read -r rwlock semaphore <addresses
memweirctl trace locks recording --top 99 --csv >waits
check "a reader and a writer wait for a rwlock" grep "trace-known,$rwlock,[0-9]*,keeper,rwlock,2," waits
check_eq "threads that wait for each other's semaphores" 2 \
	"$(memweirctl trace locks recording --only deadlocks --csv | grep -c '^2,.*semaphore')"
check "one of which is known" grep "trace-known,$semaphore,,,semaphore" waits
for spot in "$line" twice+0; do
	check_eq "hits of $spot" 2 "$(memweirctl trace dump recording -e "$spot" | grep -c arg1)"
done
case $(uname -m) in arm*)
	for function in twice main; do
		memweirctl trace record -p trace-known:$function -- true 2>err
		check "the return from $function to Thumb code is not probed" grep "$function+0" err
	done
	;;
esac
check "interrupts wake tasks" \
	sh -c 'memweirctl trace report recording --only latency --top 99 | grep trace-known'
check_silent "nothing stays behind" sh -c 'cd /sys/kernel/tracing && ls instances && cat dynamic_events'
