# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Debian's own real-time programs, on CPU 0 and beside hogs: ". /lib/programs.sh".
# start_NAME sets $subject, overruns_NAME prints how many the program has logged, and
# rearm_NAME lets it log more.

# await COMMAND...
await() {
	local _

	for _ in $(seq 200); do
		! "$@" >/dev/null 2>&1 || return 0
		usleep 5000
	done
	test_record FAIL "'$*' never succeeded"
}

# A server with 16 frames a period at 88.2 kHz, which is 181 us, and two clients in a row.
start_jack() {
	export JACK_NO_AUDIO_RESERVATION=1 JACK_NO_START_SERVER=1
	mkdir -p /dev/shm
	grep -q /dev/shm /proc/mounts || mount -t tmpfs none /dev/shm
	taskset 1 jackd -R -P 80 -d dummy -r 88200 -p 16 >jack.log 2>&1 &
	subject=$!
	await jack_lsp
	taskset 1 jack_simple_client >/dev/null 2>&1 &
	taskset 1 jack_thru >/dev/null 2>&1 &
	await jack_connect jack_simple_client:output1 jack_thru:input_1
	usleep 20000
}

overruns_jack() {
	grep -c XRun jack.log || true
}

rearm_jack() {
	usleep 10000
}

# A HAL thread of 150 us, with the signal generators, controllers and step generators of six axes.
start_linuxcnc() {
	local axis

	export RTAPI_UID=1000 RTAPI_FIFO_PATH=/tmp/rtapi RTAPI_CPU_NUMBER=0 LINUXCNC_FORCE_REALTIME=1
	chmod 777 /tmp
	{
		printf 'loadrt %s\n' 'threads name1=servo period1=150000' 'siggen num_chan=6' \
			'pid num_chan=6' 'stepgen step_type=0,0,0,0,0,0'
		echo addf stepgen.capture-position servo
		for axis in 0 1 2 3 4 5; do
			printf 'addf %s servo\n' siggen.$axis.update pid.$axis.do-pid-calcs
		done
		printf 'addf %s servo\n' stepgen.update-freq stepgen.make-pulses
		echo start
	} >machine.hal
	halcmd -f machine.hal >linuxcnc.log 2>&1
	subject=$(pidof rtapi_app)
	usleep 20000
}

overruns_linuxcnc() {
	grep -c 'Unexpected realtime delay' linuxcnc.log || true
}

# It logs only the first of its life.
rearm_linuxcnc() {
	{ halcmd stop && halcmd unload all; } >/dev/null 2>&1
	await test ! -e "/proc/$subject/exe"
	start_linuxcnc
	check_eq "it starts anew, with no overrun" 0 "$(overruns_linuxcnc)"
}

# beside_hogs NAME: sets $overruns to its count in 50 ms, and $hogs to their MiB/s.
beside_hogs() {
	local before

	before=$("overruns_$1")
	hogs=$(memweirctl load --cpus 1-3 --pattern write --size 256K --duration 50ms --csv |
		awk -F , 'NR > 1 { sum += $NF } END { print int(sum / 1048576) }')
	usleep 10000
	overruns=$(($("overruns_$1") - before))
}

# on_subject COMMAND OPTION...: tune or verify.
on_subject() {
	echo "\$ memweirctl $* --disturb --pid $subject --patterns write --size 256K --duration 15ms"
	memweirctl "$@" --disturb --pid "$subject" --patterns write --size 256K --duration 15ms
}

# cure NAME DEADLINE [OPTIONS OF tune]: the whole way, from overruns to none.
cure() {
	local free

	taskset -p e $$ >/dev/null
	# The events' trials take seconds here, which the program would have to be emulated through.
	memweirctl set --cpus all --read 1G --write 1G
	memweirctl clear
	"start_$1"
	beside_hogs "$1"
	free=$hogs
	figure "$1, no limits: overruns logged" "$overruns"
	check_between "hogs make it overrun, by its own count" 1 100000 "$overruns"
	on_subject verify --deadline "$2" --critical-cpus 0
	check_eq "verify fails" 1 $?
	# shellcheck disable=SC2086 # words
	on_subject tune --deadline "$2" -o "$1.toml" ${3-}
	check_eq "tune" 0 $?
	on_subject verify --config "$1.toml"
	check_eq "verify passes" 0 $?
	memweirctl apply "$1.toml"
	"rearm_$1"
	beside_hogs "$1"
	figure "$1, as tuned: overruns logged" "$overruns"
	figure "$1, as tuned: the hogs keep, %" $((100 * hogs / free))
	check_eq "it overruns no more" 0 "$overruns"
	memweirctl status
}
