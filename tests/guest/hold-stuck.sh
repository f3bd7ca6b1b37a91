#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A frozen or stuck task neither binds others nor keeps root from the module.
# lab: --exact --cpus 2
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

FREEZER=/tmp/freezer/box

# freezer FROZEN|THAWED
freezer() {
	echo "$1" >$FREEZER/freezer.state
	usleep 20000
	check_eq "cgroup v1's freezer" "$1" "$(cat $FREEZER/freezer.state)"
}

check_hog() {
	# Filled on CPU 0, its buffer could have pages that CPU 1 still caches from the last hog.
	take taskset 2 actor join $BATCH work user 10 work user 20
	check_rate "$1" "$2" 15
}

taskset -p 1 $$ >/dev/null
mkdir ${FREEZER%/*}
mount -t cgroup -o freezer none ${FREEZER%/*}
mkdir $FREEZER

for kind in core group; do
	stage $kind read/limit=200M read/protected_limit=20M
	extra join $FREEZER enter say nap 5000
	check_hog "$kind: a holder binds" 20
	freezer FROZEN
	check_hog "but not while it is frozen" 200
	freezer THAWED
	check_hog "and again once it is thawed" 20
	dismiss

	stage $kind read/limit=20M
	extra cpu 1 join $BATCH join $FREEZER say work user 5000
	usleep 20000
	check_held "$kind: a hog"
	freezer FROZEN
	rm -f /tmp/ended
	{ rmmod memweir; : >/tmp/ended; } &
	remover=$!
	usleep 1000000
	check "rmmod does not wait for it to be thawed" test -e /tmp/ended
	freezer THAWED
	dismiss
	wait $remover
done

# On PREEMPT_RT such a task keeps RCU's grace periods from ending.
taskset -p 2 $$ >/dev/null
stage group read/protected_limit=1M
put protect_priority 80
extra cpu 0 class fifo:80 nap 1 say spin 1500
put "$owner/read/protected_limit" 2M
for command in status clear status; do
	take actor run memweirctl $command
	check_eq "$command beside a stuck FIFO task succeeds" 0 "$status"
	check_between "  and takes, ms" 0 500 "$took"
	figure "$command beside a stuck FIFO task, ms" "$took"
done
check_eq "the settings are gone" 0 "$(get protect_priority)"
dismiss
