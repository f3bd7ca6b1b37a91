#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The light task of verify is bound by the co-runners' limits, and overdue sections are told.
# lab: --exact --cpus 2 --cache-kib 256
# kernels: arm64-6.1
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh

# verify ARGUMENT...: sets the light task's holds in us, $free with no limits and $held with them.
verify() {
	memweirctl verify --critical-cpus 0 --runs 2 --size 1M --json "$@" >report
	free=$(sed -n 's/.*"light_hold_ns": \([0-9]*\).*/\1/p' report | head -1)
	held=$(sed -n 's/^  "light_hold_ns": \([0-9]*\).*/\1/p' report)
	free=$((free / 1000)) held=$((held / 1000))
}

# A step of 16 KiB takes 15.6 ms at 1 MiB/s, less what it may run ahead.
load period_us=1000
memweirctl set --cpus 1 --read 1M
verify --no-hogs -- usleep 40000
check_between "with no limit it is not held, us" 1 1000 "$free"
check_between "a CPU's limit holds it, us" 5000 60000 "$held"
memweirctl clear

# Such a cgroup takes no process itself.
mkdir -p $C/slice/unit
echo +memory >$C/cgroup.subtree_control
echo +memory >$C/slice/cgroup.subtree_control
memweirctl set --cgroup /slice --read 1M
verify --limit-cgroup /slice -- usleep 40000
check_between "so does a group's, us" 5000 60000 "$held"
check_eq "and it is gone afterwards" '' "$(cat $C/slice/unit/cgroup.procs)"
memweirctl clear

memweirctl set --cpus 1 --protected-read 1M --protect-priority 80 --protect-max 2ms
says "a task that never blocks loses its protection" 'sections* outlived protect_max' \
	memweirctl verify --critical-cpus 0 --runs 2 --size 1M --no-hogs -- \
	hog -c 0 -s 80 -t 20
