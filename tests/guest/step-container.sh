#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# verify sees the scopes of a program in a container, which has a /dev/shm and thread ids of its own.
# lab: --exact --cpus 2 --cache-kib 256 --debian crun
# kernels: arm64-6.1 arm64-6.12
# tiers: test matrix
. /lib/test.sh
# shellcheck source=tests/guest/tools/container.sh
. /lib/container.sh

observe() {
	memweirctl verify --observe --cgroup /robot --duration 20ms --deadline "$1" >report 2>&1
}

insmod /lib/memweir.ko
mount -t cgroup2 none /sys/fs/cgroup
taskset -p 2 $$ >/dev/null
in_container robot poller 100000 1000 &
for _ in $(seq 100); do
	! ls "/proc/$(pidof poller)"/root/dev/shm/memweir-* >/dev/null 2>&1 || break
	usleep 10000
done

observe burst=1ms
check_eq "a scope is found by its name" 0 $?
check "  with a step for each millisecond" grep -E 'Target met: 0 of [12][0-9] steps' report
observe 1us
check_eq "the deadline with no name takes it too" 1 $?
check "  and it is late" grep 'Target missed' report
crun kill robot KILL
wait
