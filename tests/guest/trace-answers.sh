#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Programs with known behaviour give the known answers.
# lab: --exact --cpus 2 --timeout 240
# kernels: arm64-6.1
# tiers: test
. /lib/test.sh

cd /tmp || exit 1
taskset -p 1 $$ >/dev/null
sys=/sys/kernel/memweir

# cell PATTERN COLUMN: from the first row of CSV that matches. Times come in us.
cell() {
	awk -F, -v pattern="$1" -v name="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
		$0 ~ pattern && column { print name ~ /_ns$/ ? int($column / 1000) : $column; exit }'
}

trace() {
	memweirctl trace "$@"
}

# Without the module.
check "a call is recorded" trace record -p trace-known:sleep_and_compute -- trace-known call 5
trace calls sleep_and_compute memweir.trace --csv >calls.csv
check_eq "its calls" 5 "$(cell trace-known calls <calls.csv)"
check_between "us that it takes" 12000 12150 "$(cell trace-known wall_per_call_ns <calls.csv)"
check_between "us that it computes" 2000 2100 "$(cell trace-known cpu_per_call_ns <calls.csv)"
check_eq "calls chosen by argument and result" 2 \
	"$(trace calls sleep_and_compute memweir.trace --where 'arg1>1,ret<=6' --csv | cell . calls)"
check_between "median us of the same as a pair" 11980 12150 \
	"$(trace pairs memweir.trace sleep_and_compute sleep_and_compute_return --csv | cell . p50_ns)"
trace report memweir.trace --only latency --csv >latency.csv
check_eq "wake-ups by the timer" 5 "$(cell trace-known,arch_timer count <latency.csv)"
check_between "us from the interrupt to the task" 1 50 "$(cell trace-known,arch_timer mean_ns <latency.csv)"
check "a process that is gone has its path" \
	sh -c 'memweirctl trace report memweir.trace --only processes -n 99 | grep "/trace-known$"'

mkfifo there back
trace record -p trace-known:take_turn -- taskset 2 sh -c \
	'trace-known ping 20 >there <back & trace-known pong 19 <there >back; wait' 2>/dev/null
trace calls take_turn memweir.trace --csv >calls.csv
for program in ping pong; do
	check_between "$program: us a turn takes" 1900 2200 "$(cell $program wall_per_call_ns <calls.csv)"
	check_between "$program: us of it on the CPU" 1000 1100 "$(cell $program cpu_per_call_ns <calls.csv)"
done

trace record -a locks -- trace-known deadlock >addresses 2>/dev/null
read -r first second <addresses
trace locks memweir.trace --only deadlocks --csv >cycle
check_eq "the deadlock" "left,$second,right right,$first,left" \
	"$(tail -n +2 cycle | cut -d , -f 3,4,6 | sort | xargs)"
check_between "us that one of them waited" 35000 45000 \
	"$(trace locks memweir.trace --csv | cell "left,$second" total_ns)"
check_eq "the lock's history" right,waits \
	"$(trace locks memweir.trace --lock "$first" --csv | sed -n 2p | cut -d , -f 3,4)"

trace record -e sched,memory -- trace-known leak 8 2>/dev/null
check_eq "memory that keeps growing" leak \
	"$(trace report memweir.trace --only growing --csv | tail -n +2 | cut -d , -f 2)"

taskset 2 memweirctl trace record --last 1s --threshold 500us --task victim -- \
	taskset 1 trace-known starve 400 2>err
check_between "us until a task that starves stops the flight recorder" 500 25000 \
	"$(trace report memweir.trace --only worst --csv | cell 'victim.*behind trace-known' latency_ns)"

(usleep 200000 && dd if=/dev/zero of=/dev/null bs=1234 count=7 2>/dev/null) &
check_eq "a kernel function, live" 7 \
	"$(trace calls vfs_read -d 400ms --where arg3=1234 --csv 2>/dev/null | cell ^dd calls)"
wait

insmod /lib/memweir.ko
echo 1024 >$sys/sample_events
trace record -- taskset 2 trace-known hog 10 2>/dev/null
trace report memweir.trace --only functions --csv >functions.csv
check_eq "the hot function" hot "$(cell . function <functions.csv)"
check_between "MiB that it read, of 30" 28 32 $(($(cell ,hot, read_bytes <functions.csv) >> 20))
check_between "MiB that the other read, of 10" 9 11 $(($(cell ,warm, read_bytes <functions.csv) >> 20))

memweirctl set --cpus 1 --read 200M
before=$(cat $sys/cpu1/throttled_usec)
trace record -p trace-known:hog -- taskset 2 trace-known hog 10 2>/dev/null
held=$(($(cat $sys/cpu1/throttled_usec) - before))
check_between "us held, by sysfs" 100000 250000 "$held"
check_between "us held, by the report" $((held * 98 / 100)) $((held * 102 / 100)) \
	"$(trace report memweir.trace --only held --csv | cell ,hog, held_ns)"
# 40 MiB at that limit take 200 ms, of which it needs less than a tenth for itself.
check_between "us held in its main call" 180000 200000 \
	"$(trace calls hog memweir.trace --csv | cell ^hog held_ns)"

# It wakes on a core that is held, as a whole, most of the time.
limit=$(cat $sys/cpu1/read/limit)
rmmod memweir
insmod /lib/memweir.ko hold_thread=1 "read_limit=max,$limit"
taskset 2 trace-known hog 1000 &
hog=$!
trace record --last 50ms --threshold 300us --task trace-known -- \
	taskset 2 trace-known call 100 2>/dev/null
kill $hog
check_between "calls before a late wake-up stops the flight recorder" 1 6 \
	"$(trace report memweir.trace --only latency --csv | cell trace-known,arch count)"
# The recorder may stop before the hold ends.
check_eq "why it was late" "held by memweir" \
	"$(trace report memweir.trace --only worst --csv |
		sed 's/"\(.*\), and still waiting"$/\1/' | cell trace-known cause)"
memweirctl clear >/dev/null

trace record -- insmod /lib/trace-logger.ko 2>/dev/null
check_eq "another module's events" "1,2,0,0 2,2,1,-1 3,2,2,-2" \
	"$(trace dump memweir.trace -e memweir_log --where id=2 --csv | tail -n +2 | cut -d , -f 7,9- | xargs)"
check_between "us between them" 1000 1020 \
	"$(trace pairs memweir.trace memweir_log,id=1 memweir_log,id=2 --csv | cell . mean_ns)"
rmmod trace_logger
