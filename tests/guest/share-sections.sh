#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Who opens a section, whom it binds, and what is known of it.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-5.10 arm64-6.1-rt arm64-newest armhf-6.1 arm64-debug
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

T=/sys/kernel/tracing
tolerance=$([ "$TIER" = debug ] && echo 15 || echo 3)

# check_hog WHAT MIB OPTION...
check_hog() {
	local what="$1" mib="$2"

	shift 2
	measure -t 20 "$@"
	check_rate "$what" "$mib" "$tolerance"
}

taskset -p 1 $$ >/dev/null
load read_limit=max,200M,200M,200M read_protected_limit=max,50M,50M,50M
echo >$T/trace
echo 1 | tee $T/events/memweir/memweir_section_*/enable >/dev/null
holder enter pause &
usleep 100000
sections=$(get sections)
check_eq "the holder is named" $! "${sections%:*}"
check_between "with the section's age, us" 20000 200000 "${sections#*:}"
kill -STOP $!
check_hog "a stopped holder binds no one" 200 -c 1
kill -CONT $!
check_hog "until it goes on" 50 -c 1
kill $!
wait
echo 0 >$T/events/memweir/enable
check_eq "sections are counted" 1 "$(get nr_sections)"
traced_us=$(($(sed -n "s/.*section_leave: .*pid=$! open_ns=//p" $T/trace) / 1000))
check_eq "and timed, as the trace says" $traced_us "$(get section_usec)"
check "which names the holder" grep -q "section_enter: .*pid=$! kind=0" $T/trace

# The shell is gone before its child has begun.
memweirctl protect -- sh -c "(sleep 0.1; hog -c 2 -t 20 >/tmp/hog.child; exec sleep 100) &"
until [ -s /tmp/hog.child ]; do usleep 20000; done
result child
check_rate "an orphan of a protected command is exempt" 200 "$tolerance"
check_hog "and keeps the section open" 50 -c 1
heir=$(pidof sleep)
check_eq "as its holder" "1 $heir" "$(get protectors) $(get sections | cut -d : -f 1)"
kill "$heir"
usleep 50000
check_eq "which ends with it" 0 "$(get protectors)"

# Its parent keeps the section open, so that it needs neither ancestors nor the descriptor.
cat >/tmp/stray <<'END'
for fd in /proc/$$/fd/*; do
	[ "$(readlink "$fd")" != /dev/memweir ] || eval "exec ${fd##*/}>&-"
done
sleep 0.1
hog -c 2 -t 20 >/tmp/hog.stray
END
memweirctl protect -- sh -c "(sh /tmp/stray &); until [ -s /tmp/hog.stray ]; do usleep 20000; done"
result stray
check_rate "an orphan that has closed the descriptor is still exempt" 200 "$tolerance"

# The PID of a member that has died is given out again.
memweirctl protect -- sh -c "sh -c 'echo \$\$ >/tmp/member'; exec sleep 100" &
command=$!
until [ -s /tmp/member ]; do usleep 20000; done
usleep 20000
if [ -e /proc/sys/kernel/ns_last_pid ]; then
	read -r member </tmp/member
	echo $((member - 1)) >/proc/sys/kernel/ns_last_pid
	start_hog stranger -c 1 -t 20
	check_eq "a stranger has a dead member's PID" "$member" $!
	wait $!
	result stranger
	check_rate "and is bound" 50 "$tolerance"
else
	skip "a stranger with a dead member's PID" "this kernel lets no one choose a PID"
fi
kill -STOP $command
check_hog "a stopped command binds no one" 200 -c 1
kill -KILL $command
wait

# beside WHAT MIB HOG_OPTIONS COMMAND...: COMMAND keeps CPU 3 busy.
beside() {
	local what="$1" mib="$2" options="$3"

	shift 3
	"$@" >/dev/null &
	# shellcheck disable=SC2086 # several options
	check_hog "$what" "$mib" $options
	kill $!
	wait
}

put protect_priority 80
beside "a task of that priority opens a section" 50 "-c 1" bystander spin 3 80 5000
beside "one below it does not" 200 "-c 1" bystander spin 3 79 5000
beside "a second critical task is not slowed" 200 "-c 1 -s 90" bystander spin 3 80 5000
bystander wake 3 80 20 >/dev/null
before=$(get nr_sections)
bystander wake 3 80 52 >/dev/null
check_between "each wake-up is a section" 53 56 $(($(get nr_sections) - before))

load protect_priority=80
make_cgroup /batch /robot/arm
add_group /batch read/limit=200M read/protected_limit=50M
check_hog "with no section a group has its normal limit" 200 -c 1 -g $G/batch
# On PREEMPT_RT, joining a cgroup would wait for the FIFO task.
start_hog joined -c 2 -g $G/batch -a $(($(hog now) + 500)) -z -t 20
usleep 400000
bystander spin 3 80 150 >/dev/null
wait
result joined
check_rate "in one, its protected limit wherever it runs" 50 "$tolerance"
put protect_priority 0
add_group /robot protect=1
# Its section is shut while a kernel thread has its CPU, which under KASAN can be for 1 ms.
beside "a protected group's task opens a section" 50 "-c 1 -g $G/batch -t 100" \
	sh -c "echo 0 >$G/robot/arm/cgroup.procs; exec bystander spin 3 0 5000"
check_hog "which ends with it" 200 -c 1 -g $G/batch
rmdir $G/batch $G/robot/arm $G/robot
