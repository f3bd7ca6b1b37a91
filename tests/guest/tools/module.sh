# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# What the module's guest tests share: ". /lib/module.sh".
. /lib/test.sh

M=/sys/kernel/memweir

# What "load" adds to the parameters, and what a hog does by default.
EVENT='' PATTERN=read

# load [PARAMETER]...: a fresh module.
# shellcheck disable=SC2120 # some tests give none
load() {
	[ ! -d $M ] || rmmod memweir
	# shellcheck disable=SC2086 # several parameters
	insmod /lib/memweir.ko $EVENT "$@" || test_record FAIL "insmod $*"
}

# put FILE VALUE, get FILE: relative to the module's folder.
put() {
	echo "$2" >"$M/$1" || test_record FAIL "writing $2 to $1"
}

get() {
	cat "$M/$1" || test_record FAIL "reading $1"
}

# start_hog NAME OPTION...: in the background. After "wait", "result NAME [SPAN]" reads it.
start_hog() {
	local name="$1"

	shift
	hog -p $PATTERN "$@" >"/tmp/hog.$name" &
}

# shellcheck disable=SC2034 # for the tests
result() {
	rate='' peak='' first='' second='' stall='' calm='' worst=''
	take sed -n "${2:-1}p" "/tmp/hog.$1"
}

measure() {
	hog -p $PATTERN "$@" >/tmp/hog.last
	result last
}

# check_rate WHAT MIB PERCENT: the last result is within PERCENT of MIB/s.
check_rate() {
	check_between "$1, KiB/s" $((($2 * 1024 * (100 - $3) + 99) / 100)) \
		$(($2 * 1024 * (100 + $3) / 100)) "$rate"
}

# check_holds WHAT CPU [MIB]: its limit, of 100 unless given, binds. Real time says nothing of
# speed, so there a core must be held and released again and again.
check_holds() {
	local mib="${3:-100}" holds

	holds=$(get "cpu$2/nr_throttled")
	measure -c "$2" -t 200
	if [ -n "$EXACT" ]; then
		check_rate "$1" "$mib" 2
	else
		check "$1, at most the limit: $rate KiB/s" test "$rate" -le $((mib * 1024 * 102 / 100))
		check_between "$1, holds" 10 100000 $(($(get "cpu$2/nr_throttled") - holds))
	fi
}

# check_free WHAT: the last result is far above any limit in the test.
check_free() {
	check_between "$1, KiB/s" $((400 * 1024)) $((1 << 30)) "$rate"
}

# check_logged WHAT COUNT PATTERN: since the last "dmesg -c".
check_logged() {
	check_eq "$1" "$2" "$(dmesg | grep -c "$3")"
}

# interrupts CPU [PATTERN]: how many that CPU has taken, by the kernel's own count.
interrupts() {
	awk -v column=$(($1 + 2)) -v pattern="${2:-:}" \
		'NR > 1 && $0 ~ pattern { sum += $column } END { print sum + 0 }' /proc/interrupts
}

# by_tier SHORT LONG: LONG in the stress tier.
by_tier() {
	if [ "$TIER" = stress ]; then echo "$2"; else echo "$1"; fi
}

G=/sys/fs/cgroup

# make_cgroup PATH...: from the root of the v2 hierarchy.
make_cgroup() {
	[ -e $G/cgroup.procs ] || mount -t cgroup2 none $G
	for cgroup; do
		mkdir -p "$G$cgroup"
	done
}

# add_group PATH [FILE=VALUE]...: sets group to its folder, as put and get take it.
add_group() {
	local setting

	put groups/add "$1"
	group=$(cd $M && grep -lxF "$1" groups/*/path)
	group=${group%/path}
	shift
	for setting; do
		put "$group/${setting%%=*}" "${setting#*=}"
	done
}

# Hundredths of a second since boot, with no new process.
uptime_cs() {
	read -r now_cs _ </proc/uptime
	now_cs=$((${now_cs%.*} * 100 + 1${now_cs#*.} - 100))
}

set_online() {
	echo "$2" >"/sys/devices/system/cpu/cpu$1/online" || test_record FAIL "cpu$1 online=$2"
}

# suspend_to STATE: until the clock's alarm. Thanks to wakeup_count, an alarm that
# comes before a slow guest is asleep fails the try, and does not leave it asleep.
suspend_to() {
	local seconds count

	for seconds in 3 10 30; do
		count=$(cat /sys/power/wakeup_count)
		echo 0 >/sys/class/rtc/rtc0/wakealarm
		echo +$seconds >/sys/class/rtc/rtc0/wakealarm
		echo "$count" >/sys/power/wakeup_count && echo "$1" >/sys/power/state && return
	done
}

dmesg -c >/dev/null
