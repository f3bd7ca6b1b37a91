#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A hog is held to its limit, and a task that lives in the cache is left alone.
. /usr/local/bin/lib.sh

# measure NAME TIME
measure() {
	rate --cpus 0 --pattern cached --duration "$2" >"cached.$1" &
	rate --cpus 1 --size 4M --duration "$2" >"hog.$1"
	wait $!
}

echo
echo "1. A limit on Linux $(uname -r), $(uname -m) (emulated, with a modelled cache)"
echo
show insmod /lib/memweir.ko
measure before 0.1s
show memweirctl set --cpus 0-1 --read 100MiB/s
measure after 0.5s

echo
printf '%-34s %12s %14s\n' "MiB/s, by each task's own count" "no limit" "limit of 100" \
	"memory hog on CPU 1" "$(cat hog.before)" "$(cat hog.after)" \
	"cache-resident task on CPU 0" "$(cat cached.before)" "$(cat cached.after)"
