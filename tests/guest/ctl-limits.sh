#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Limits given by memweirctl hold, by the load's own count.
# lab: --exact
# tiers: test stress
. /lib/test.sh

# rate PATTERN [OPTION]...: in KiB/s, over half a second.
rate() {
	local line

	line=$(memweirctl load --cpu 0 --size 4M --duration 0.5s --csv --pattern "$@" | tail -1)
	echo $((${line##*,} / 1024))
}

# holds DIRECTION MIB PERIOD PERCENT
holds() {
	memweirctl clear
	memweirctl set --cpus 0 --period "$3" "--$1" "$2M"
	check_between "$1 limit of $2 MiB/s at $3, KiB/s" \
		$(($2 * 1024 * (100 - $4) / 100)) $(($2 * 1024 * (100 + $4) / 100)) "$(rate "$1")"
}

insmod /lib/memweir.ko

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
check_between "a paced load keeps its rate, KiB/s" 50688 51712 "$(rate random --rate 50M)"

check_eq "libpfm4 knows the Cortex-A53" "0x17 libpfm4" \
	"$(memweirctl events L2D_CACHE_REFILL | awk 'NR == 2 { print $2, $3 }')"
check "an event is set by name" memweirctl set --cpus 0 --write-event l2d_cache_refill
check "events shows it" sh -c 'memweirctl events | grep "write .*0x17 (l2d_cache_refill).*not the default"'
