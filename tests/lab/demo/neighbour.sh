#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A container is held, and its neighbour on the same cores is not.
. /usr/local/bin/lib.sh
# shellcheck source=tests/guest/tools/container.sh
. /lib/container.sh

# measure NAME: both containers at once, each with a reader that is free to use either core.
measure() {
	start=$(($(hog now) + 150))
	for name in batch neighbour; do
		in_container $name hog -z -a $start -t 50 | awk -F '[= ]' '{ printf "%.1f", $2 / 1024 }' \
			>"$name.$1" &
	done
	wait
}

echo
echo "3. Two containers, run by crun and pinned nowhere (emulated)"
echo
insmod /lib/memweir.ko
mount -t cgroup2 none /sys/fs/cgroup
measure before
show memweirctl set --cgroup /batch --read 100MiB/s
measure after

echo
printf '%-34s %12s %14s\n' "MiB/s, by each container's count" "no limit" "/batch limited" \
	"the container in /batch" "$(cat batch.before)" "$(cat batch.after)" \
	"its neighbour" "$(cat neighbour.before)" "$(cat neighbour.after)"
