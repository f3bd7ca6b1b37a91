# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# What the scenes with deadlines share: ". /lib/scene.sh".

# heard FILE: takes the figures of the last run of "scene loop" in FILE.
# shellcheck disable=SC2034 # for the scenes
heard() {
	steps='' misses='' worst='' close='' frames='' late='' slowest='' hogs=''
	take sed -n '/^steps=/h; $ { x; p; }' "$1"
}

# play OPTION...: runs the loop, and takes its figures.
play() {
	scene loop "$@" >/tmp/scene.said
	heard /tmp/scene.said
}

# play_figures LABEL OPTION...
play_figures() {
	local label="$PROFILE, $1"

	shift
	play "$@"
	figure "$label: worst step, ns" "$worst"
	figure "$label: misses in $steps steps" "$misses"
	figure "$label: hogs, MiB/s" "$hogs"
}

# row LABEL: the last figures, under "heading".
row() {
	printf '%-52s %5s %6s %14s %11s\n' "$1" "$steps" "$misses" $(((worst + 500) / 1000)) "$hogs"
}

heading() {
	printf '%-52s %5s %6s %14s %11s\n' "$1" steps missed 'worst step, us' 'hogs, MiB/s'
}

# A write hog on each other CPU.
start_hogs() {
	local cpu

	for cpu in 1 2 3; do
		scene hog $cpu &
		cast="$cast $!"
	done
	usleep 15000
}

# Three unpinned hogs and the logger, in the cgroup /batch.
start_batch() {
	local role

	grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p /sys/fs/cgroup/batch
	for role in hog hog hog logger; do
		sh -c "echo \$\$ >/sys/fs/cgroup/batch/cgroup.procs && exec scene $role" &
		cast="$cast $!"
	done
	usleep 30000
}

stop_cast() {
	# shellcheck disable=SC2086 # several processes
	kill $cast
	wait
	cast=
}

# field NAME FILE: the last value of that key in a JSON report.
field() {
	sed -n "s/^ *\"$1\": \"\{0,1\}\([^\",]*\).*/\1/p" "$2" | tail -1
}

cast=
