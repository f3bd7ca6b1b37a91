#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What a hog on CPU 1 does to others, in ns, with no limit and under one of 100 MiB/s.
# lab: --exact --cpus 2 --debian rt-tests
# lab: --exact --cpus 2 --debian rt-tests --quiet
# shellcheck source=tests/guest/tools/bystanders.sh
. /lib/bystanders.sh

# A hog with no limit is dear to emulate, so it gets fewer rounds.
for limit in max 100M; do
	rounds=$([ $limit = max ] && echo 60 || echo 300)
	where="$PROFILE, limit $limit"
	beside_hog $limit bystander wake 1 90 "$rounds"
	figure "$where: a FIFO 90 task, worst wake-up" "$worst"
	beside_hog $limit cyclic "$rounds"
	figure "$where: cyclictest, worst wake-up" "$worst"
	huge_pages $limit "$([ $limit = max ] && echo dense || echo wake)" "$rounds"
	figure "$where: a FIFO 90 task beside huge-page faults, worst wake-up" "$worst"
	take bystander mutex 0 80 $((rounds / 2)) 1
	figure "$where: worst wait for the hog's mutex" "$worst"
done

beside_hog 100M bystander wake 1 0 100
figure "$where: a normal task, mean wake-up" "$mean"
beside_hog 100M bystander spin 1 0 20
figure "$where: a task that only computes, share in 1/1000" "$share"
beside_hog 100M bystander kworker 0 0 50 1
figure "$where: mean wait for that core's kworker" "$mean"
inode_lock
figure "$where: worst wait for the inode lock of a group's hog" "$worst"
