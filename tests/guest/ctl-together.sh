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
says "save waits for a writer" 'system.slice/a.service' memweirctl save -
PATH=/tmp/slow:$PATH memweirctl set --unit a --read 200M 2>/dev/null &
usleep 30000
memweirctl clear
wait
check_eq "and so does the next writer" "" "$(group_paths)"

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
says "a read-only /sys" 'read-only.*host' unshare -m sh -c \
	'mount -o remount,bind,ro /sys && memweirctl set --cpus 1 --read 300M'
