#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Holding a hog stalls no one else, with the scheduler's settings as they are.
# lab: --exact --cpus 2 --debian rt-tests --quiet
# kernels: arm64-6.1 arm64-5.10 arm64-6.1-rt arm64-newest
# tiers: test matrix
# phases: 2
# shellcheck source=tests/guest/tools/bystanders.sh
. /lib/bystanders.sh

US=1000

# A task that wakes may have to wait for one interrupt of the module's, and for the hog's way
# into its hold.  Over a second, in which a real-time hold would use up the core's allowance.
beside_hog max bystander wake 1 90 30
allowed=$((worst + 10 * US))
beside_hog 100M bystander wake 1 90 1100
check_between "a FIFO 90 task, worst wake-up, ns" 1 $allowed "$worst"
beside_hog max cyclic 30
allowed=$((worst + 10 * US))
beside_hog 100M cyclic 1100
check_between "cyclictest, worst wake-up, ns" 1 $allowed "$worst"

beside_hog 100M bystander wake 1 0 200
check_between "a normal task, mean wake-up, ns" 1 $((15 * US)) "$mean"
beside_hog 100M bystander spin 1 0 50
check_between "a task that only computes, share in 1/1000" 900 1000 "$share"
beside_hog 100M bystander kworker 0 0 100 1
check_between "waiting for that core's kworker, mean, ns" 1 $((100 * US)) "$mean"
beside_hog 100M sh -c "before=\$(cat $M/cpu1/nr_irq_holds) && usleep 100000 &&
	echo waits=\$((\$(cat $M/cpu1/nr_irq_holds) - before))"
check_eq "a hog in user mode causes no wait in an interrupt" 0 "${waits-}"

thp=/sys/kernel/mm/transparent_hugepage/enabled
[ ! -e $thp ] || check "huge pages are on" grep -q '\[always\]' $thp
huge_pages max dense 60
# Kernel code is paced, so here there is one wait of irq_hold_us too.
allowed=$((worst + 70 * US))
for limit in 100M 20M; do
	huge_pages $limit wake 600
	check_between "the same beside huge pages under $limit, ns" 1 $allowed "$worst"
done
check_eq "and what was let through is repaid" 0 "$(get cpu1/read/escaped)"

put cpu1/read/limit max
take bystander mutex 0 80 30 1
allowed=$((worst + 50 * US))
put cpu1/read/limit 100M
take bystander mutex 0 80 200 1
check_between "waiting for the hog's mutex, worst, ns" 1 $allowed "$worst"
put cpu1/read/limit max
put cpu1/read/protected_limit 1M
take bystander section 0 80 40 1
check_between "the same in a section, ns" 1 $allowed "$worst"

inode_lock
check_between "waiting for the inode lock of a group's hog, worst, ns" 1 $((200 * US)) "$worst"
