#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Default events go by the core's identity. The lab's core has no L3 and counts no bus beats.
# lab: --exact --core d47 --env CORE=a710
# lab: --exact --core d0b --env CORE=a76
# kernels: arm64-6.1
# tiers: test
. /lib/module.sh

load
case $CORE in
a710)
	check_eq "the default event is L3 refills" 0x2a "$(get cpu0/read/event)"
	put cpu0/read/limit 100M
	check_eq "without an L3, L2 refills stand in" 0x17 "$(get cpu0/read/event)"
	check_logged "and the log says so" 1 "cpu0: the default read event .* using 0x17"
	measure -k 32
	check_rate "the limit holds" 100 3
	check "an event that the user names has no stand-in" sh -c "! echo 0x2a >$M/cpu0/read/event"
	;;
a76)
	check_eq "bus reads and writes, in beats" "0x60 32 0x61 32" \
		"$(cd "$M/cpu0" && cat read/event read/bytes_per_event write/event write/bytes_per_event | xargs)"
	put cpu0/read/event 0x17
	check_eq "an event that counts lines is charged as lines" 64 "$(get cpu0/read/bytes_per_event)"
	put cpu0/write/event none
	check "with no write event, both limits of the README's example are taken" \
		sh -c 'memweirctl set --cpus 0 --read 200MiB/s --write 50MiB/s 2>warning'
	check "with a warning" grep 'no write limit is set' warning
	check_eq "and the read limit binds" "209715200 max" "$(get cpu0/read/limit) $(get cpu0/write/limit)"
	check "a write limit alone is refused" sh -c '! memweirctl set --cpus 0 --write 50M'
	rmmod memweir
	check_eq "memweirctl agrees without the module" 2 \
		"$(memweirctl events --json | grep -c '"bytes_per_event": 32')"
	;;
esac
