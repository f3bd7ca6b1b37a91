#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Commands that run at the same time neither lose nor leak each other's settings.
# lab: --exact --cpus 2
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh

load period_us=1000
before=$(memweirctl save -)
memweirctl top --json >/dev/null &
first=$!
usleep 30000
memweirctl top --json >/dev/null &
usleep 30000
check_eq "save during top saves no monitor" "$before" "$(memweirctl save -)"
says "status names both" "PID $first (memweirctl) adds" memweirctl status
kill $first
wait $first
check_eq "the second still counts when the first has gone" counting "$(get cpu1/state)"
memweirctl set --cpus 0 --monitor on
kill -KILL $!
wait
check_eq "a set meanwhile stays, and SIGKILL leaves no monitor" "counting off" \
	"$(get cpu0/state) $(get cpu1/state)"
memweirctl clear

left=0
for microseconds in $(moments 15000); do
	memweirctl top --json --interval 10ms >/dev/null &
	usleep "$microseconds"
	kill -KILL $!
	wait
	[ "$(get cpu0/state) $(get cpu1/state) $(get requests)" = "off off " ] || left=$((left + 1))
done 2>/dev/null
check_eq "killed at 20 moments, top leaves nothing" "0 $before" "$left $(memweirctl save -)"

# A slow systemctl keeps "set" between its start and its writes.
mkdir slow
printf '#!/bin/sh\nusleep 100000; echo Id=a.service\n' >slow/systemctl
chmod +x slow/systemctl
PATH=/tmp/slow:$PATH memweirctl set --unit a --read 100M 2>/dev/null &
usleep 30000
kill -STOP $!
check "a stopped writer keeps no one waiting" timeout 5 memweirctl set --cgroup /b --write 100M
kill -CONT $!
wait
check_eq "and both changes take effect" "/b /system.slice/a.service" "$(group_paths)"

# Two files that differ in the period, in each CPU and in their groups.
for n in 1 2; do
	printf '%s\n' 'version = 2' "period = '${n}ms'" '[[cpu]]' 'cpus = "all"' "read = '${n}G'" \
		'[[group]]' "cgroup = '/only$n'" "write = '${n}G'" '[[group]]' 'cgroup = "/both"' \
		"read = '${n}G'" >$n.toml
	memweirctl apply $n.toml 2>/dev/null
	memweirctl save $n.saved
done
# which_of FILE: 1, 2, or "mixed".
which_of() {
	if cmp -s "$1" 1.saved; then echo 1; elif cmp -s "$1" 2.saved; then echo 2; else echo mixed; fi
}
for microseconds in 0 $(moments 20000) 200000; do
	memweirctl apply 2.toml
	memweirctl apply 1.toml &
	usleep "$microseconds"
	kill -KILL $!
	wait
	memweirctl save now.saved
	echo "$(which_of now.saved):$(get cpu1/read/effective_limit):$(get cpu1/fault)"
done 2>/dev/null | sort -u >outcomes
check_eq "a killed apply leaves the old settings or the new" "1:1073741824:none 2:2147483648:none" \
	"$(xargs <outcomes)"
while [ ! -e enough ]; do
	memweirctl apply 1.toml
	memweirctl apply 2.toml
done 2>/dev/null &
for microseconds in $(moments 20000); do
	usleep "$microseconds"
	memweirctl save now.saved 2>/dev/null
	which_of now.saved
done | sort -u >outcomes
touch enough
wait
check_eq "save never sees half of a change" "1 2" "$(xargs <outcomes)"
memweirctl clear
memweirctl set --period 1ms

memweirctl set --cpus 1 --protected-read 50M
says "protect on the only core with a protected limit" 'protects nothing' \
	memweirctl protect --cpus 1 -- true
memweirctl protect --cpus 0 -- sleep 9 &
usleep 200000
says "status names a section's holder and its age" \
	"sections so far: [12],.* PID $! (sleep) has held a section for [12][0-9][0-9.]* ms" memweirctl status
kill -STOP $!
usleep 20000
says "and says when it is stopped" 'stopped, so it binds nobody' memweirctl status
kill -KILL $!
wait

for command in status clear 'set --cpus 1 --read 100M' 'protect -- true' 'run --read 9M -- true'; do
	for most in 3 4; do
		# The limit comes last, as the shell needs descriptors for its redirections.
		sh -c "ulimit -n $most; exec memweirctl $command" >out 2>&1 ||
			says "with $most descriptors, $command says so" 'open files.*ulimit' cat out
	done
done
says "a container without the device" 'dev/memweir.*host' unshare -m sh -c \
	'mount -t tmpfs none /dev && memweirctl set --cpus 1 --read 300M'
