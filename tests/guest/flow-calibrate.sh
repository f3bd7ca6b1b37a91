#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# calibrate finds the line size by measurement, and flags a dead event.
# lab: --exact
# kernels: arm64-6.1 exynos4412
# tiers: test matrix
. /lib/test.sh

case $KERNEL in
exynos4412) line=32 ;;
*) line=64 ;;
esac

calibrate() {
	memweirctl calibrate --cpus 0 --size 4M --duration 1ms "$@" >report
}

calibrate --write-event 0x2a
check_eq "a dead event fails, with no module" 1 $?
check "and is flagged" grep 'write event 0x2a: DEAD' report

insmod /lib/memweir.ko
memweirctl set --cpus 0 --read 500M --read-bytes-per-event 128
calibrate --output found.toml
check_eq "calibrate" 0 $?
cat report
check_eq "bytes an event, for reads and write-backs" "$line $line" \
	"$(sed -n 's/.*: \([0-9]*\) bytes an event.*/\1/p' report | xargs)"
check "it corrects a wrong assumption" grep -e "--read-bytes-per-event $line" report
check "in the configuration too" grep -x "read_bytes_per_event = $line" found.toml
check_between "the limit was lifted for the bandwidth, MiB/s" 1000 100000 \
	"$(sed -n 's/^bandwidth = "\([0-9]*\)MiB.*/\1/p' found.toml)"
check_eq "and is back" $((500 << 20)) "$(cat /sys/kernel/memweir/cpu0/read/effective_limit)"
