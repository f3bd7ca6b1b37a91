# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# What memweirctl's tests of groups share: ". /lib/ctl.sh".
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

C=/sys/fs/cgroup
grep -q " $C cgroup2 " /proc/mounts || mount -t cgroup2 none $C

# says WHAT PATTERN COMMAND...: its output and errors, as one line, match.
says() {
	local what="$1" pattern="$2"

	shift 2
	"$@" 2>&1 | tr -s '\n ' ' ' >/tmp/said
	grep -q -e "$pattern" /tmp/said && pattern=$(cat /tmp/said)
	check_eq "$what" "$pattern" "$(cat /tmp/said)"
}

group_paths() {
	cat $M/groups/*/path 2>/dev/null | sort | xargs
}

# moments MOST: twenty seeded random numbers below it.
moments() {
	awk -v most="$1" 'BEGIN { srand(1); for (i = 0; i < 20; i++) print int(rand() * most) }'
}

# await COMMAND...: until it succeeds, for at most five seconds.
await() {
	for _ in $(seq 250); do
		"$@" >/dev/null 2>&1 && return
		usleep 20000
	done
	return 1
}
