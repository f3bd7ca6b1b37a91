#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What groups add to a task switch, and protection to a wake-up.
# lab: --exact --cpus 4 --quiet
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh

# check_more WHAT LOW HIGH FIRST SECOND: instructions beyond the same switch on the bare kernel.
check_more() {
	local bare="$between" more

	[ "$4" != "$5" ] || bare=$within
	more=$(($(pingpong "$G$4" "$G$5") - bare))
	figure "instructions more $1" $more
	check_between "more $1" "$2" "$3" $more
}

make_cgroup /a /b
within=$(pingpong $G/a $G/a) between=$(pingpong $G/a $G/b)
figure "instructions on the bare kernel, within a cgroup" "$within"
figure "and between two" "$between"
load read_limit=100M write_limit=100M
add_group /a
check_more "with core limits, and no group limited" 1 100 /a /b

load
add_group /a read/limit=100M
a=$group
for count in 1 256; do
	check_more "within a group, with $count" 1 100 /a /a
	check_more "between cgroups, with $count" 1 700 /a /b
	[ $count = 1 ] || break
	for i in $(seq 254); do
		make_cgroup "/g$i"
		add_group "/g$i" read/limit=100M
	done
	add_group /b read/limit=100M
done
put "$a/write/limit" 100M
put "$group/write/limit" 100M
check_more "between two groups that limit both directions" 1 700 /a /b

# wake_up: of a FIFO 80 task on CPU 0, beside a hog on each other CPU.
wake_up() {
	for cpu in 1 2 3; do
		start_hog $cpu -c $cpu -k 64 -t 60
	done
	usleep 15000
	bystander wake 0 80 40
	wait
}

mean=''
load read_protected_limit=max,1M,1M,1M
take wake_up
base=$mean
put protect_priority 80
take wake_up
figure "ns of a wake-up" "$base"
figure "ns that protection adds, with three cores bound" $((mean - base))
check_between "those" 1 3000 $((mean - base))
# These sections are so brief that a few end before a hog has spent its budget.
check_between "which it did bind, % of the sections" 75 100 $((100 * $(get cpu3/nr_throttled) / $(get nr_sections)))
