#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Limits given by memweirctl hold, by the load's own count.
# lab: --exact
# tiers: test stress
. /lib/test.sh

# rate [OPTION]...: in KiB/s, over half a second.
rate() {
	local line

	line=$(memweirctl load --cpu 0 --duration 0.5s --csv "$@" | tail -1)
	echo $((${line##*,} / 1024))
}

# holds DIRECTION MIB PERIOD PERCENT
holds() {
	local size=4M

	memweirctl clear
	# RT throttling frees a core that was held for most of a second. The debt from
	# that would straddle a span of five windows; limit-escape tests it on its own.
	[ "$3" != 100ms ] || { size=2M && sleep 1; }
	memweirctl set --cpus 0 --period "$3" "--$1" "$2M"
	check_between "$1 limit of $2 MiB/s at $3, KiB/s" \
		$(($2 * 1024 * (100 - $4) / 100)) $(($2 * 1024 * (100 + $4) / 100)) "$(rate -p "$1" -s $size)"
}

# The bounds are for the load's own misses.  The kernel's, with a cold cache in each long window,
# can be over 1% of 20 MiB/s.
insmod /lib/memweir.ko exclude_kernel=1

if [ "${TIER-}" = stress ]; then
	for period in 100us 1ms 4096us 100ms; do
		for limit in 20 100 500 2000; do
			holds read $limit $period 1
			holds write $limit $period 2
		done
	done
else
	holds read 20 100ms 1
	holds read 100 4096us 1
	holds write 100 1ms 2
fi

memweirctl clear
check_between "a paced load keeps its rate, KiB/s" 50688 51712 "$(rate -p random -s 4M --rate 50M)"

check_eq "libpfm4 knows the Cortex-A53" "0x17 libpfm4" \
	"$(memweirctl events L2D_CACHE_REFILL | awk 'NR == 2 { print $2, $3 }')"
check "an event is set by name" memweirctl set --cpus 0 --write-event l2d_cache_refill
check "events shows it" sh -c 'memweirctl events | grep "write .*0x17 (l2d_cache_refill).*not the default"'
