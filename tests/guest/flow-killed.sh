#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Each long command is killed at 20 moments of its life, from a seed.  Nothing of it stays.
# lab: --exact --cpus 2 --cache-kib 256
# kernels: arm64-6.1
# tiers: test
. /lib/module.sh

seed=${SEED:-1}
bench='--critical-cpus 0 --size 1M --runs 2 --patterns write'

# Builtins only, as a process costs more than most of these moments last.
snapshot() {
	local file value

	state=
	for file in "$M"/*period_us "$M"/sharing "$M"/protect_priority "$M"/experiment "$M"/requests \
		"$M"/cpu*/state "$M"/cpu*/monitor "$M"/cpu*/*/*limit "$M"/groups/*/path \
		"$M"/groups/*/*/*limit /proc/[0-9]*/comm; do
		value=
		read -r value 2>/dev/null <"$file"
		case $file:$value in
		/proc/*:memweir* | /proc/*:sleep | /proc/*:usleep | /proc/*:family | /sys/*) state="$state $value" ;;
		esac
	done
}

# A command with children, one of which leaves its process group and its parent.
cat >family <<'EOF'
#!/bin/sh
(setsid sleep 100 &)
usleep 2000
EOF
cat >lasting <<'EOF'
#!/bin/sh
exec sleep 100
EOF
chmod +x family lasting

# killed LIFE_US COMMAND...
killed() {
	local life_us="$1" round signal tries left=0 alive=0

	shift
	for round in $(seq 20); do
		seed=$(((seed * 1103515245 + 12345) % 2147483648))
		signal=KILL
		# For the recorder, that is a normal end.
		[ $((round % 4)) != 0 ] || [ "$1" = trace ] || signal=USR1
		memweirctl "$@" >/dev/null 2>&1 &
		usleep $((seed / 16 % life_us))
		kill -$signal $!
		wait $! 2>/dev/null
		[ $? -lt 128 ] || alive=$((alive + 1))
		for tries in $(seq 50); do
			snapshot
			[ "$state" != "$before" ] || break
			usleep $((tries * 500))
		done
		[ "$state" = "$before" ] || { left=$((left + 1)) && echo "round $round: $state"; }
	done
	check_eq "$1: kills that left a setting or a process" 0 $left
	check_between "$1: kills that found it running" 18 20 $alive
}

mkdir -p /sys/fs/cgroup
grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
load
memweirctl set --cpus 1 --read 400M --protected-read 50M --sharing spare
memweirctl set --cgroup /batch --read 100M
snapshot
before=$state

# shellcheck disable=SC2086 # several words
{
	killed 40000 tune $bench -- ./family
	killed 30000 verify $bench -- ./family
	killed 20000 calibrate --size 1M --duration 5ms
	killed 30000 top --json --interval 10ms
	killed 10000 load --cpus 0-1 --size 1M --rate 100M --duration forever
	killed 20000 run --read 100M -- ./lasting
	killed 100000 trace record -o killed.trace -- ./lasting
}

# While the kernel allocates its buffers, which a fatal signal turns into a warning.
for us in $(seq 0 200 6000); do
	memweirctl trace record -o killed.trace -- ./lasting 2>/dev/null &
	usleep "$us"
	kill -KILL $!
	wait $! 2>/dev/null
	usleep 20000
	rmdir /sys/kernel/tracing/instances/memweir-* 2>/dev/null
done
check "the recorder works after kills at its start" memweirctl trace record -o killed.trace -- true
