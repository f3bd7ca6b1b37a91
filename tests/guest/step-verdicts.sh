#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# tune finds whom a step waits for, and verify says "met" only of what it has proved.
# lab: --exact --cpus 4 --cache-kib 256
# kernels: arm64-6.1
# tiers: test
. /lib/test.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

# said WHAT STATUS PATTERN COMMAND...
said() {
	local what="$1" status="$2" pattern="$3"

	shift 3
	"$@" >report 2>&1
	check_eq "$what" "$status" $?
	# shellcheck disable=SC2016 # awk's
	check "  and says so" awk -v pattern="$pattern" '{ print; all = all $0 " " } END { exit all !~ pattern }' report
}

insmod /lib/memweir.ko
for helper in reply pool nap; do
	memweirctl tune --deadline 5ms --beside 'sleep 100' --size 512K -o $helper.toml -- \
		relay 0 5000 $helper >report 2>&1
	check_eq "a step that waits for a $helper, and wakes a logger: critical CPUs" \
		"$([ $helper = nap ] && echo 0 || echo 0-1)" \
		"$(sed -n 's/^critical_cpus = "\(.*\)".*/\1/p' $helper.toml)"
done
check_eq "tune notes who leads, and whom it sleeps for" 'leaders = ["first"] helpers = ["helper"]' \
	"$(grep -e ^leaders -e ^helpers reply.toml | tr '\n' ' ' | sed 's/ $//')"

memweirctl tune --deadline first=5ms --deadline first..logger=5ms --beside 'sleep 100' --size 512K -o two.toml -- \
	relay 0 5000 reply >report 2>&1
check "and whom only one of two deadlines waits for" grep '^helpers = ."helper", "logger"' two.toml

said "a SCHED_DEADLINE loop that yields, in a PID namespace" 0 'worst .* of 1[89]' \
	unshare -pf --mount-proc memweirctl tune --deadline 1ms --beside 'sleep 100' --size 512K -- \
	actor class deadline yield 40 class normal
said "co-runners that do nothing prove nothing" 1 'not proved: the co-runners moved' \
	memweirctl verify --config nap.toml --beside 'sleep 100' --size 512K -- scene loop -n 50

# A normal thread leads, six more pass its line on, and a real-time one takes 2 ms over it.
ln -s "$(which actor)" sensor
cat >chain <<END
./sensor nap 60 $(printf 'nap 5 say %.0s' $(seq 8)) nap 5 | cat | cat | cat | cat | cat | cat |
	actor class fifo:50 run awk '{ for (i = 0; i < 1000; i++); }'
END
said "the end of a long chain counts" 1 'Target missed.* 8 of 9 steps' \
	memweirctl verify --deadline sensor=1ms --critical-cpus 0-2 --patterns read --size 512K -- sh chain

taskset -p 8 $$ >/dev/null
memweirctl set --cpus 2 --read 500M
memweirctl save before
scene loop -n 100000 &
loop=$!
usleep 20000
observe() {
	memweirctl verify --observe --pid $loop --duration 50ms "$@"
}
said "a running loop is observed" 0 "'control' leads the steps, every 1.013 ms.*Target met: 0 of" \
	observe --deadline 1ms --html /out/observed.html
said "its late steps are listed" 1 'LATE STEP OF.* control .*Target missed' observe --deadline 1us
said "50 steps prove no 99.9%" 1 'not proved.* p99.9 takes 1000' \
	observe --deadline 1ms --percentile 99.9%
said "a chain that has no such end" 1 "came to a thread 'motor'" observe --deadline control..motor=1ms
said "or only one end" 2 'is not a deadline' observe --deadline control..=1ms
said "observing starts no co-runner" 2 'beside' observe --deadline 1ms --beside true
scene loop -n 100000 &
twin=$!
mount -t cgroup2 none /sys/fs/cgroup && mkdir /sys/fs/cgroup/twins
printf '%s\n' $loop $twin | while read -r pid; do echo "$pid" >/sys/fs/cgroup/twins/cgroup.procs; done
{ usleep 25000 && kill -STOP $twin; } &
said "one of two like-named loops that stops has steps missing" 1 'not proved: steps are missing' \
	memweirctl verify --observe --cgroup /twins --duration 50ms --deadline 1ms
kill -KILL $twin
{ usleep 25000 && kill -STOP $loop; } &
said "a loop that stops has steps missing" 1 'not proved: steps are missing' observe --deadline 1ms
memweirctl save after
check "nothing has changed" cmp before after
kill -KILL $loop

# A real-time hog that may be neither held nor paced.
memweirctl set --irq-hold 0
scene loop -n 100000 &
loop=$!
hog -c 2 -s 99 -t 60 >/dev/null &
usleep 20000
said "traffic that escapes" 1 'not proved: traffic escaped' observe --deadline 1ms
kill $loop
wait
