# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Several hogs under one budget: ". /lib/group.sh".
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# The debug kernel's own misses are a good part of a budget.
floor=$([ "$TIER" = debug ] && echo 85 || echo 98)
lead=$([ "$TIER" = debug ] && echo 1500 || echo 150)

# hogs PREFIX COUNT OPTION...: they begin together, at $start.
hogs() {
	local prefix="$1" count="$2" i

	shift 2
	for i in $(seq "$count"); do
		start_hog "$prefix$i" -a "$start" -t 200 "$@"
	done
}

soon() {
	rm -f /tmp/hog.*
	start=$(($(hog now) + lead))
}

# check_sum WHAT PREFIX MIB [SPAN]: what those hogs got together.  Sets least.
check_sum() {
	local file sum=0

	least=$((1 << 30))
	for file in /tmp/hog."$2"*; do
		result "${file#/tmp/hog.}" "${4-}"
		sum=$((sum + rate))
		[ "$rate" -ge $least ] || least=$rate
	done
	check_between "$1, KiB/s" $(($3 * 1024 * floor / 100)) $(($3 * 1024 * 101 / 100)) $sum
}
