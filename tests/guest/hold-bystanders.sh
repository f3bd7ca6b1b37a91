#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Holding a hog stalls no one else, with the scheduler's settings as they are.
# RCU's callbacks would add up to 130 us to the kernel's own worst case, at some phases only.
# lab: --exact --cpus 2 --debian rt-tests --append rcu_nocbs=1
# kernels: arm64-* !arm64-debug
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

US=1000
mean='' share=''
taskset -p 1 $$ >/dev/null
postpone_chores
insmod /lib/lab.ko
load

# beside_hog LIMIT COMMAND...: once a hog on CPU 1 is under way.
beside_hog() {
	put cpu1/read/limit max
	start_hog beside -c 1 -k 32 -t 5000
	usleep 20000
	put cpu1/read/limit "$1"
	usleep 5000
	shift
	holds=$(get cpu1/nr_throttled)
	eval "$("$@")"
	[ "$(get cpu1/read/limit)" = max ] || [ "$(get cpu1/nr_throttled)" -gt $((holds + 10)) ] ||
		test_record FAIL "the hog was hardly held beside $*"
	kill $!
	wait
}

# shellcheck disable=SC2317 # called by beside_hog
cyclic() {
	cyclictest -q -a 1 -t 1 -p 90 -i 1037 -l "$1" |
		sed -n 's/.*Max: *\([0-9]*\).*/worst=\1000/p'
}

# Over a second, in which a real-time hold would use up the core's allowance.
beside_hog max bystander wake 1 90 30
allowed=$((worst + 70 * US))
beside_hog 100M bystander wake 1 90 1100
check_between "a FIFO 90 task, worst wake-up, ns" 1 $allowed "$worst"
beside_hog max cyclic 30
allowed=$((worst + 70 * US))
beside_hog 100M cyclic 1100
check_between "cyclictest, worst wake-up, ns" 1 $allowed "$worst"

beside_hog 100M bystander wake 1 0 200
check_between "a normal task, mean wake-up, ns" 1 $((15 * US)) "$mean"
beside_hog 100M bystander spin 1 0 50
check_between "a task that only computes, share in 1/1000" 900 1000 "$share"
beside_hog 100M bystander kworker 0 0 100 1
check_between "waiting for that core's kworker, mean, ns" 1 $((100 * US)) "$mean"
check_eq "a hog in user mode causes no wait in an interrupt" 0 "$(
	beside_hog 100M sh -c "echo before=\$(cat $M/cpu1/nr_irq_holds); usleep 100000;
		echo after=\$(cat $M/cpu1/nr_irq_holds)"
	# shellcheck disable=SC2154 # set by beside_hog
	echo $((after - before))
)"

# huge_pages LIMIT WHAT MS: programs start on CPU 1, at several phases of the task's period.
huge_pages() {
	put cpu1/read/limit "$1"
	bystander "$2" 1 90 "$3" >/tmp/wake &
	while [ ! -s /tmp/wake ]; do
		hog -c 1 -t 1 -z >/dev/null
	done
	wait
	eval "$(cat /tmp/wake)"
	rm /tmp/wake
}

thp=/sys/kernel/mm/transparent_hugepage/enabled
[ ! -e $thp ] || check "huge pages are on" grep -q '\[always\]' $thp
huge_pages max dense 60
allowed=$((worst + 70 * US))
for limit in 100M 20M; do
	huge_pages $limit wake 600
	check_between "the same beside huge pages under $limit, ns" 1 $allowed "$worst"
done
check_eq "and what was let through is repaid" 0 "$(get cpu1/read/escaped)"

put cpu1/read/limit max
eval "$(bystander mutex 0 80 30 1)"
allowed=$((worst + 50 * US))
put cpu1/read/limit 100M
eval "$(bystander mutex 0 80 200 1)"
check_between "waiting for the hog's mutex, worst, ns" 1 $allowed "$worst"
put cpu1/read/limit max
put cpu1/read/protected_limit 1M
eval "$(bystander section 0 80 40 1)"
check_between "the same in a section, ns" 1 $allowed "$worst"

load
make_cgroup /filler
add_group /filler read/limit=100M
sh -c "echo 0 >$G/filler/cgroup.procs; exec bystander filler 1 0 400" &
usleep 150000
eval "$(bystander inode 0 0 200)"
wait
check_between "waiting for the inode lock of a group's hog, worst, ns" 1 $((200 * US)) "$worst"
check "which was held" test "$(get "$group/nr_throttled")" -gt 50
rmdir $G/filler
