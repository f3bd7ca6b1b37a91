#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The commands that measure do no harm to the program, to live work or to the user's file.
# lab: --exact --cpus 2 --cache-kib 64
# kernels: arm64-6.1
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh

bench='--critical-cpus 0 --patterns cached'
steps="$bench --deadline 5ms --duration 20ms"

cat >drive <<'EOF'
#!/bin/sh
trap 'usleep 2000; echo parked >>log; exit 0' TERM
echo on >>log
scene loop -n 100000 &
wait
EOF
chmod +x drive

# The lines of the log since the last call.
logged() {
	xargs <log
	: >log
}

load
# shellcheck disable=SC2086 # several words
{
	check "verify ends its runs by --duration" memweirctl verify $steps --reset 'echo reset >>log' -- ./drive
	check_eq "each parks, and the reset comes between them" \
		'on parked reset on parked reset on parked reset on parked' "$(logged)"
	for signal in TERM KILL; do
		memweirctl verify $bench -- ./drive 2>/dev/null &
		await pidof scene
		kill -$signal $!
		wait $! 2>/dev/null
		await grep parked log
		check_eq "it parks on SIG$signal to the tool" 'on parked' "$(logged)"
	done
	says "what ignores SIGTERM is killed after the grace" 'was killed, as it outlived SIGTERM by 2 ms' \
		memweirctl verify $steps --grace 2ms -- sh -c "trap '' TERM; exec scene loop -n 100000"
	check_eq "and is gone" '' "$(pidof scene)"
	says "a reset that fails is an error" "'exit 3' failed with exit status 3" \
		memweirctl tune $bench --reset 'exit 3' -- true
}

# refused WHY COMMAND...
refused() {
	local why="$1" before

	shift
	before=$(cat $M/cpu1/read/effective_limit)
	memweirctl "$@" >report 2>&1
	check_eq "$1 refuses: $why" "1 $before" "$? $(cat $M/cpu1/read/effective_limit)"
	check_eq "  says so, names the flag, and has begun nothing" '1 1 2' \
		"$(grep -c "$why" report) $(grep -c -e --disturb report) $(wc -l <report)"
}

memweirctl set --cpus 1 --read 500M
scene loop -n 100000 &
loop=$!
usleep 5000
# shellcheck disable=SC2086 # several words
{
	refused 'running already' verify $steps --pid $loop
	refused 'running already' tune $steps -- scene loop -n 100000
	check "with --disturb it goes ahead" memweirctl verify --disturb $steps --pid $loop

	memweirctl set --cpus 1 --protected-read 50M --protect-priority 80
	usleep 5000
	for command in "tune $bench -- true" "verify $bench -- true" 'calibrate --size 1M' 'selftest --size 1M'; do
		refused 'opening protected sections' $command
	done
	kill $loop
	wait
	check "one section that stays open is live work too" sh -c \
		'memweirctl protect -- memweirctl calibrate --size 1M 2>&1 | grep "opening protected sections"'
	check "with --disturb it goes ahead" \
		memweirctl protect -- memweirctl calibrate --disturb --cpus 1 --size 1M --duration 1ms
	check "sections of the past are not" memweirctl verify $bench --runs 2 --max-slowdown 900% -- usleep 1000
}

# With no sections in the past, no command waits for the next.
rmmod memweir
load
cat >robot.toml <<'EOF'
# The arm's controller.
version = 3
irq_hold = "20us" # measured

[[group]]
cgroup = "/batch"
read = "70M" # agreed with the vision team
EOF
cp robot.toml mine.toml
tune="tune $steps -o robot.toml -- ./drive"
calibrate='calibrate --cpus 1 --size 1M --duration 1ms -o robot.toml'
# shellcheck disable=SC2086 # several words
for command in "$tune" "$calibrate"; do
	check "${command%% *} takes a file" memweirctl $command
	# shellcheck disable=SC2016 # for awk
	check_silent "  and keeps each of its lines" awk 'NR == FNR { has[$0]; next } !($0 in has)' robot.toml mine.toml
	cp robot.toml mine.toml
done
check_eq "it has the findings of both" 3 "$(grep -c -e '^deadlines' -e '^bandwidth' -e '^read_bytes' robot.toml)"
check "and can be applied" memweirctl apply --check robot.toml

sed -i 's/^read_bytes_per_event.*/read_bytes_per_event = 32/' robot.toml
# shellcheck disable=SC2086 # several words
says "tune warns of sizes that are not in force" 'other events or sizes' memweirctl $tune

sed -i 's/^read =/raed =/' robot.toml
cp robot.toml mine.toml
: >log
# shellcheck disable=SC2086 # several words
for command in "$tune" "$calibrate"; do
	memweirctl $command >report 2>errors
	check_eq "${command%% *} refuses a file with a typo, before any trial" '1  ' "$? $(cat report) $(logged)"
	check "  names it" grep 'robot.toml:.*raed' errors
	check "  and leaves the file" cmp mine.toml robot.toml
done
