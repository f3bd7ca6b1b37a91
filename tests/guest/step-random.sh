#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# No step is reported shorter than it was, in programs that are drawn from the phase. $SEEDS plays others.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt armhf-6.1 amd64-6.1
# tiers: test matrix
. /lib/test.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

DEADLINE_US=600

# compare WHO STEPS MISSES WORST_NS: with the program's own figures.
compare() {
	take cat own
	check_between "$1: worst step, ns" $((worst - 1000)) $((worst + 1500000)) "$4"
	check_between "  misses" "$misses" $((misses + 3)) "$3"
	check_between "  steps" $((steps - 3)) "$steps" "$2"
	figure "$1: ns over the program's worst" $(($4 - worst))
}

insmod /lib/memweir.ko
printf 'version = 3\ndeadlines = ["%sus"]\nleaders = ["first"]\n' $DEADLINE_US >watch.toml
taskset -p 8 $$ >/dev/null
for seed in ${SEEDS:-$(seq $((4 * PHASE)) $((4 * PHASE + 3)))}; do
	echo "seed $seed"
	memweirctl apply watch.toml
	relay "$seed" $DEADLINE_US >own &
	memweirctl verify --observe --pid $! --deadline ${DEADLINE_US}us --duration 190ms --json >report
	wait
	compare verify "$(field steps report)" "$(field missed report)" "$(field worst_ns report)"
	usleep 30000
	memweirctl status --json >report
	compare "the module" "$(field nr_steps report)" "$(field nr_missed report)" "$(field worst_ns report)"
	memweirctl clear
done

memweirctl trace record --deadline ${DEADLINE_US}us --events sched,irq,timers -- \
	relay "$seed" $DEADLINE_US >own
memweirctl trace report memweir.trace --task first --only deadlines --json >found
compare trace "$(field count found)" "$(field missed found)" "$(field max_ns found)"
