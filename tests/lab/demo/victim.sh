#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Hogs on three cores slow a task on the fourth, until they are limited.
. /usr/local/bin/lib.sh

victim() {
	rate --cpus 0 --size 4M --duration 0.03s
}

echo
echo "2. Protecting a task (simulated: four cores share one modelled DRAM channel)"
echo
insmod /lib/memweir.ko
alone=$(victim)
echo '$ memweirctl load --cpus 1-3 --pattern write --duration forever &'
memweirctl load --cpus 1-3 --pattern write --size 4M --duration forever >/dev/null &
usleep 30000
crowded=$(victim)
show memweirctl set --cpus 1-3 --read 50MiB/s --write 50MiB/s
regulated=$(victim)

echo
printf '%-34s %12s %14s\n' "A reader on CPU 0" MiB/s "time taken"
printf '%s %s\n' "$alone" alone "$crowded" "beside three hogs" "$regulated" "beside three limited hogs" |
	awk -v alone="$alone" '{ rate = $1; sub(/^[^ ]* /, "")
		printf "%-34s %12.1f %13.2fx\n", $0, rate, alone / rate }'
