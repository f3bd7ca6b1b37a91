#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# tune and verify judge the steps of a loop that knows nothing of memweir, as the loop itself does.
# lab: --dram --cpus 4
# kernels: arm64-6.1
# tiers: test
# phases: 2
. /lib/test.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

hogs_of='--patterns write --size 2M'

# refused WHAT STATUS PATTERN ARGUMENT...
refused() {
	local what="$1" status="$2" pattern="$3"

	shift 3
	memweirctl "$@" >report 2>&1
	check_eq "$what" "$status" $?
	check "  and says so" grep -e "$pattern" report
}

insmod /lib/memweir.ko
# shellcheck disable=SC2086 # several words
{
	known_fault "ticks and softirqs in a step, with caches that the hogs have wiped, can add over 30 us" \
		check "protection alone meets 90 us" \
		memweirctl tune --deadline 90us --means protect $hogs_of -o tight.toml -- scene loop -n 25 -x

	# With -x the loop fails when it misses, as it does with no limits, at 280 us.
	memweirctl tune --deadline 150us --means protect $hogs_of -o loop.toml -- scene loop -n 25 -d 150 -x
	check_eq "tune" 0 $?
	check "it protects the loop's priority" grep -x 'protect_priority = 80' loop.toml
	check "for at most 10 ms at a time" grep -x 'protect_max = "10ms"' loop.toml
	check_eq "and applies nothing" 0 "$(cat /sys/kernel/memweir/protect_priority)"
	memweirctl verify --config loop.toml $hogs_of --json --html /out/deadline.html -- \
		scene loop -n 25 -d 150 -x >report
	check_eq "verify passes those settings, by the deadline in the file" 0 $?
	check_eq "start-up and exit are not steps" 25 "$(field steps report)"
	check "the page has the distribution" grep 'deadline 150 us' /out/deadline.html

	# This loop keeps time with the window, so by itself it meets only one phase.
	memweirctl set --cpus 1-3 --read 200M --write 200M
	memweirctl verify --deadline 90us $hogs_of --json --verbose -- scene loop -n 60 -p 1000 \
		>report 2>said
	check_eq "verify fails limits that let the hogs burst" 1 $?
	heard said
	check_between "it meets the burst and the calm after it: misses" 15 40 "$misses"
	check_between "and counts them as the loop does" $((misses - close)) $((misses + close)) \
		"$(field missed report)"
	# The loop's clock stops before its way into sleep, whose misses queue behind the hogs' too.
	check_between "its worst step is the loop's, ns" $((worst - 1000)) $((worst + 5000)) \
		"$(field worst_ns report)"
	memweirctl clear

	refused "a later tune keeps the earlier deadline" 1 "'150us' of loop.toml must hold too" \
		tune --deadline other=1ms $hogs_of -o loop.toml -- scene loop -n 3
	check "a name with no steps is an error, which lists those that have" grep 'these did: control' report
	refused "a slowdown does not drop it" 1 'tuned for deadlines' tune $hogs_of -o loop.toml -- true
	refused "a deadline that is missed alone" 1 'missed even alone' \
		tune --deadline 10us $hogs_of -o never.toml -- scene loop -n 3 -d 10 -x
	refused "a command that fails alone" 1 'exit status 3' tune --deadline 1ms -- sh -c 'exit 3'
	refused "a co-runner that ends" 1 'runs until it is killed' \
		tune --deadline 90us --beside true -- scene loop -n 3
	refused "a process that is not there" 1 'is not running' tune --deadline 90us --pid 99999
	refused "two deadlines for one name" 2 'two deadlines' tune --deadline a=1ms --deadline a=2ms -- true
}

# A running subject, beside what runs in a cgroup.  Its waits for the logger do not end its steps.
start_batch
memweirctl set --cgroup /batch --protected-read 1M --protected-write 1M
memweirctl set --protect-priority 80
scene loop -n 10000 -l &
cast="$cast $!"
usleep 10000
memweirctl verify --disturb --deadline control=150us --pid $! --duration 20ms --json >report
check_eq "verify takes a process, and settings that have only protected limits" 0 $?
check_between "its steps in 20 ms" 19 21 "$(field steps report)"
check_between "what the cgroup moves meanwhile, MiB/s" 1000 1700 \
	$(($(field co_runner_bytes_per_second report) >> 20))
stop_cast
