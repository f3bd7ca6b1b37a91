#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The promises about holds, in scenes that are drawn from the phase. $SEEDS plays others.
# lab: --exact --cpus 3 --quiet
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

PROTECT_MAX_US=10000

automatic='' partner_group='' batch_group='' limit='' protected='' unseen=''
critical='' urgent='' casual='' steps='' usual='' bound='' freed=''

# restrict IS_GROUP CPU CGROUP FILE=VALUE...
restrict() {
	local owner="cpu$2" setting

	if [ "$1" = 1 ]; then
		add_group "$3"
		owner=$group
	fi
	shift 3
	for setting; do
		put "$owner/${setting%%=*}" "${setting#*=}"
	done
}

# check_step WHAT CONTROL MARGIN ACTUAL
check_step() {
	check_between "$1, worst step, us" 1 $(($2 + $3)) "$4"
}

# most MIB WINDOWS MORE: KiB/s. Hogs that block on a mutex count as light, and so may end a span
# two budgets and two slacks ahead. MORE budgets are for credits, and a group's turn in advance.
most() {
	echo $(((($2 + 2 + $3) * $1 * 1024 + 2 * 16 * 1000) / $2))
}

check_scene() {
	local free_critical free_urgent free_casual

	echo "seed $1"
	medley plan "$1"
	take medley plan "$1"

	load
	take medley play "$1" $G
	free_critical=$critical free_urgent=$urgent free_casual=$casual
	check_between "with no limit, the hogs want more, KiB/s" $((300 * 1024)) $((1 << 30)) "$usual"

	put protect_max_us $PROTECT_MAX_US
	put protect_priority $((automatic * 80))
	restrict "$partner_group" 1 /partner read/protected_limit=1M write/protected_limit=1M
	restrict "$batch_group" 2 /batch read/limit="${limit}M" read/protected_limit="${protected}M"
	take medley play "$1" $G
	check_between "every loop made steps" 3 100 "$steps"
	check_step "the protected loop" "$free_critical" \
		$((unseen ? PROTECT_MAX_US + 1000 : 100)) "$critical"
	check_step "the light real-time task" "$free_urgent" 100 "$urgent"
	check_step "the light normal task" "$free_casual" 5000 "$casual"
	# However long the sections are, the protected limit is left.
	check_between "all keep to ${limit}M, KiB/s" $((protected * 1024 * 3 / 4)) \
		$((limit * 1024 * 105 / 100)) "$usual"
	check_between "a hung section binds to ${protected}M, KiB/s" 0 "$(most "$protected" 7 1)" "$bound"
	figure "in a hung section, % of the limit" $((bound * 100 / 1024 / protected))
	# What the kernel misses on its way is not in the tasks' own count.
	check_between "until protect_max, KiB/s" $((limit * 1024 * 3 / 4)) "$(most "$limit" 20 2)" "$freed"
	figure "in the 20 ms after it, % of the limit" $((freed * 100 / 1024 / limit))
}

taskset -p 1 $$ >/dev/null
make_cgroup /partner /batch
# Or a SCHED_DEADLINE task could not be pinned.
echo -1 >/proc/sys/kernel/sched_rt_runtime_us
for seed in ${SEEDS:-$((2 * PHASE)) $((2 * PHASE + 1))}; do
	check_scene "$seed"
done
