# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# How long the administrator needs to lift the lowest limits: ". /lib/lockout.sh".
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# check_clear COMMAND MOST_MS HOG_OPTIONS PARAMETER...: with hogs and the lowest limits everywhere.
check_clear() {
	local command="$1" most_ms="$2" options="$3" hogs='' cpu least limit before held_us

	shift 3
	load "$@" read_limit=500M
	for cpu in 0 1; do
		# shellcheck disable=SC2086 # several options
		start_hog $cpu -c $cpu -k 64 -t 60000 -w 100000 $options
		hogs="$hogs $!"
	done
	usleep 250000
	least=$(get cpu0/read/min_limit)
	for limit in "$M"/cpu*/*/limit; do
		echo "$least" >"$limit"
	done
	usleep 20000

	read -r held_us <$M/cpu1/throttled_usec
	uptime_cs
	before=$now_cs
	$command
	uptime_cs
	# shellcheck disable=SC2086 # several processes
	kill $hogs
	wait
	check "the cores were held" test "$(get cpu1/nr_throttled)" -gt 0
	check_between "how long CPU 1 was still held, ms" 0 "$most_ms" \
		$((($(get cpu1/throttled_usec) - held_us) / 1000))
	known_fault "${options:+once they are free, real-time hogs keep this shell off all the CPUs for seconds}" \
		check_between "$command at $* $options, ms" 0 "$most_ms" $(((now_cs - before) * 10))
}
