# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# What the guest benchmarks share: ". /lib/bench.sh".
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# About 50 MiB/s for 100 ms, and as long inside the cache. Nine runs, since the first writes back
# what mapping has dirtied, and in some the kernel's chores take the core over its limit.
# shellcheck disable=SC2034
HALF_LOAD="4096 81920 110 9" CACHED_LOAD="64 81920 110 3"

# regulate WHO PERIOD_US READ_MIB WRITE_MIB: on one CPU, in place of whatever ran before.
regulate() {
	[ ! -d $M ] || rmmod memweir
	[ ! -d /sys/module/memguard ] || rmmod memguard
	[ ! -d /sys/module/lab ] || echo 0 >/sys/kernel/debug/lab/timer_us
	case $1 in
	timer) echo "$2" >/sys/kernel/debug/lab/timer_us ;;
	memweir) load period_us="$2" read_limit="$3M" write_limit="$4M" ;;
	memweir-protects)
		load period_us="$2" read_limit="$3M" write_limit="$4M" protect_priority=80 \
			read_protected_limit=10M write_protected_limit=10M
		;;
	memweir-off) load period_us="$2" ;;
	peer*)
		insmod "/lib/$1.ko" g_period_us="$2"
		echo "mb $3" >/sys/kernel/debug/memguard/read_limit
		echo "mb $4" >/sys/kernel/debug/memguard/write_limit
		;;
	esac
	sleep 1
}

# lost NS BASE_NS PERIOD_US: instructions lost in each period.
lost() {
	echo $((($1 - $2) * $3 * 1000 / $1))
}
