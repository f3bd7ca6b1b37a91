#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A section binds from its start to its end or its longest life, and no longer.
# lab: --exact --cpus 3
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

# limited core|group PROTECT_MAX_US
limited() {
	stage "$1" read/limit=200M read/protected_limit=20M
	put protect_max_us "$2"
	dmesg -c >/dev/null
}

# watch_hog MS [DELAY_MS]: from start, in spans of 10 ms.
watch_hog() {
	cue $((200 + ${2:-0}))
	start_hog watch -c 1 -g $BATCH -a "$start" -t 10 -n $(($1 / 10))
}

# check_span WHAT FROM_MS TO_MS MIB: the hog's mean rate, which is one of its two limits.
check_span() {
	# shellcheck disable=SC2016 # awk's
	take awk -F '[= ]' -v from=$(($2 / 10)) -v to=$(($3 / 10)) \
		'NR > from && NR <= to { sum += $2 } END { printf "rate=%d", sum / (to - from) }' \
		/tmp/hog.watch
	check_rate "$1" "$4" 15
}

# check_listed WHAT FILE PID LEAST_MS MOST_MS
check_listed() {
	local entry

	entry=$(get "$2")
	check_eq "$1 is in $2" "$3" "${entry%:*}"
	check_between "  with its age, us" $(($4 * 1000)) $(($5 * 1000)) "${entry#*:}"
}

# check_life WHAT STEP...: a section from 0 to 70 ms, and another from 72 to 100.
check_life() {
	local what="$1" task

	shift
	actor cpu 0 "$@" >/dev/null &
	task=$!
	actor at $((start + 10))
	check_listed "$what" sections $task 9 25
	check_eq "  and is not overdue" "0 " "$(get nr_overdue) $(get overdue)"
	actor at $((start + 50))
	check_listed "later it" overdue $task 49 65
	wait
	check_span "it binds at first" 10 30 20
	check_span "not past protect_max" 40 70 200
	check_span "and the next one binds again" 80 100 20
	check_eq "one was overdue, and none is" "1 " "$(get nr_overdue) $(get overdue)"
	check_logged "which is logged" 1 "outlived protect_max"
}

# The critical task is on CPU 0, the hog on CPU 1, and this shell looks on from CPU 2.
taskset -p 4 $$ >/dev/null
load
check_eq "protect_max by default" 1000000 "$(get protect_max_us)"

for kind in core group; do
	limited $kind 30000
	watch_hog 100
	check_life "$kind: a thread's section" at "$start" enter nap 70 leave nap 2 enter nap 28 leave

	limited $kind 30000
	put protect_priority 80
	watch_hog 100
	check_life "$kind: an automatic section" class fifo:80 at "$start" spin 70 nap 2 spin 28 \
		class normal
done
dmesg -c >/dev/null
actor cpu 0 enter nap 40 leave enter nap 40 leave nap 5
check_eq "overdue sections are counted with no core looking" 3 "$(get nr_overdue)"
check_logged "and their task is logged once" 1 "outlived protect_max"

# real_time_share RUNTIME_US PERIOD_US
real_time_share() {
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	echo "$2" >/proc/sys/kernel/sched_rt_period_us
	echo "$1" >/proc/sys/kernel/sched_rt_runtime_us
}

limited core 30000
put protect_priority 80
# From 6.12 on the fair server preempts, after 950 ms. The kernel may WARN if that is changed.
lead=960
if [ ! -d /sys/kernel/debug/sched/fair_server ]; then
	lead=0
	real_time_share 16000 20000
	usleep 1100000 # the old period runs out
fi
watch_hog 120 $lead
cast normal cpu 0 at $((start - lead)) spin $((lead + 120))
cast stuck cpu 0 class fifo:80 at $((start - lead)) spin $((lead + 120)) class normal
wait
[ $lead != 0 ] || real_time_share 950000 1000000
heard stuck
check_between "real-time throttling preempts a stuck task, times" 1 10 "$gaps"
check_span "which gives its section no new life" 40 120 200
check_eq "and it is overdue once" 1 "$(get nr_overdue)"

limited core 10000
put protect_priority 80
taskset -p 7 $$ >/dev/null # SCHED_DEADLINE wants every CPU
take actor class deadline yield 50 class normal
check_between "a SCHED_DEADLINE loop that only yields, sections" 20 100 "$(get nr_sections)"
check_eq "none of which is overdue" 0 "$(get nr_overdue)"
put protect_max_us 40000 # several of its periods, and of the ticks that enforce them
take actor class deadline spin 80 class normal
check_between "one that spins is stopped at the end of its runtime, times" 1 30 "$gaps"
check_eq "and is overdue once" 1 "$(get nr_overdue)"
taskset -p 4 $$ >/dev/null

limited core 10000
watch_hog 50
actor at $((start - 10))
memweirctl protect -- actor at $((start + 50))
wait
check_span "the section of a command has no such end" 20 50 20
check_eq "and is never overdue" 0 "$(get nr_overdue)"

limited core max
actor cpu 0 enter nap 1200 &
usleep 1050000
take actor cpu 1 work user 10 work user 20
wait
check_rate "nor has any with max" 20 15

for kind in core group; do
	limited $kind max
	put protect_priority 80
	watch_hog 120
	actor cpu 0 at "$start" spin 20 class fifo:80 spin 50 class normal spin 50 >/dev/null
	wait
	check_span "$kind: beside a normal task that never sleeps" 0 20 200
	check_span "20 ms after it has raised its priority" 40 70 20
	check_span "20 ms after it has lost it" 90 120 200

	# With no pacing, one read() is 100 ms of the protected limit.
	stage $kind read/protected_limit=10M
	put irq_hold_us 0
	cue 200
	cast sections cpu 0 at "$start" enter nap 10 leave nap 2 enter nap 30
	take actor cpu 1 join $BATCH at $((start + 2)) work read 1 nap 10 work user 20
	wait
	check_rate "$kind: protected debt ends with its section" 10 15

	stage $kind read/limit=200M read/protected_limit=20M
	take actor cpu 0 enter run sh -c "actor cpu 1 join $BATCH work user 20 >/tmp/actor.child"
	heard child
	check_rate "$kind: a child is not bound by the section in which it was started" 200 15
done

limited core max
extra cpu 0 enter say nap 5000
take unshare -pf actor cpu 1 work user 10 work user 20
check_rate "a container's init is bound like any task" 20 15
dismiss
