#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The commands that go from CPU to CPU reach one that a cpuset partition has set aside.
# lab: --exact --cpus 2 --cache-kib 256
# kernels: arm64-6.1
# tiers: test
. /lib/module.sh

G=/sys/fs/cgroup
mount -t cgroup2 none $G
echo +cpuset >$G/cgroup.subtree_control
mkdir $G/rt
echo 1 >$G/rt/cpuset.cpus
echo root >$G/rt/cpuset.cpus.partition
check "CPU 1 is out of taskset's reach" sh -c '! taskset 2 true'

load
check "doctor passes" sh -c 'memweirctl doctor --json >report'
check_eq "on both CPUs" 2 "$(grep -c '"overflows": [1-9]' report)"

check "calibrate" sh -c 'memweirctl calibrate --size 1M --duration 2ms --json >report'
check_between "loads both at once, MiB/s" 6000 100000 \
	$(($(sed -n 's/.*"bandwidth": \([0-9]*\).*/\1/p' report) >> 20))
for critical in 1 0; do
	check "tune, with the program on CPU $critical" memweirctl tune --critical-cpus $critical \
		--max-slowdown 50% --patterns read --size 1M --runs 2 -- \
		grep -q "^Cpus_allowed_list:.$critical\$" /proc/self/status
done
check_silent "nothing is left in the partition" cat $G/rt/cgroup.procs
