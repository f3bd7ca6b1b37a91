#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A descriptor's request lies over the administrator's settings, and ends with it.
# lab: --exact --cpus 4
# kernels: arm64-6.1 arm64-5.10 arm64-6.1-rt arm64-newest arm64-debug
# tiers: test matrix debug
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

NL='
'

# in_background STEP...: a holder that has done those steps, and stays.
in_background() {
	rm -f /tmp/ready
	holder "$@" say pause >/tmp/ready &
	until [ -s /tmp/ready ] || [ ! -d /proc/$! ]; do usleep 2000; done
}

end() {
	kill -KILL "$@"
	wait "$@" 2>/dev/null
}

# refused WHAT ERROR STEP...
refused() {
	local what="$1" error="$2"

	shift 2
	holder "$@" 2>/tmp/error
	check "$what" grep -q "$error" /tmp/error
}

load read_limit=max,100M,100M
in_background experiment ask "cpu1/read/limit=max${NL}period_us = 500${NL}cpu2/read/limit=50M"
one=$!
check_eq "the experiment has an owner" "$one $one" "$(get experiment) $(get requests)"
check_eq "the settings are untouched" "104857600 1000" "$(get cpu1/read/limit) $(get period_us)"
check_eq "but not in force" "max 500" "$(get cpu1/read/effective_limit) $(get effective_period_us)"
measure -c 2 -t 50
check_rate "the experiment's limit holds" 50 5
refused "a second experiment is refused" busy experiment
put cpu1/read/limit 200M
end "$one"
check_eq "after SIGKILL it is gone" "0 " "$(get experiment) $(get requests)"
measure -c 1 -t 50
check_rate "and what was set meanwhile holds" 200 5

in_background ask cpu3/monitor=1
one=$!
in_background ask "cpu3/monitor=1${NL}group=/job${NL}group/read/limit=20M"
other=$!
check_eq "a request's group is temporary" "1 max 20971520" \
	"$(get groups/0/temporary) $(get groups/0/read/limit) $(get groups/0/read/effective_limit)"
end "$other"
check "and ends with it" test ! -e $M/groups/0
check_eq "a core is monitored while anyone asks" "counting 0" "$(get cpu3/state) $(get cpu3/monitor)"
end "$one"
check_eq "and no longer" off "$(get cpu3/state)"

refused "only an experiment lifts a limit" "not permitted" ask cpu1/read/limit=max
for text in nonsense cpu9/monitor=1 group/monitor=1 group=job cpu1/read/budget=100 cpu1/limit=1G; do
	refused "'$text' is refused" Invalid experiment ask "$text"
done
refused "so is a limit that is too low" "out of range" experiment ask "group=/job${NL}group/read/limit=1K"
check_eq "and they leave nothing" "add remove 209715200" \
	"$(cd $M/groups && echo *) $(get cpu1/read/effective_limit)"
chmod 666 /dev/memweir
for step in experiment lock administer "ask cpu1/monitor=1"; do
	check "a user who may open sections may not $step" \
		su nobody -c "holder $step 2>&1 | grep -q 'not permitted'"
done

# change TEXT
change() {
	holder fd 3 administer ask "$1" 3>/dev/memweir
}

change "period_us=10000${NL}cpu3/read/limit=2M${NL}group=/job${NL}group/read/limit=20M"
check_eq "a change outlasts its descriptor" "2097152 0 20971520" \
	"$(get cpu3/read/limit) $(get groups/0/temporary) $(get groups/0/read/limit)"
changes=$(get nr_changes)
refused "a change is judged as a whole" "out of range" fd 3 administer \
	ask "groups=none${NL}cpu1/read/limit=max${NL}group=/new${NL}group/protect=1${NL}period_us=100" \
	3>/dev/memweir
check_eq "and a refused one leaves all as it was" "$changes 10000 209715200 /job 20971520" \
	"$(cd $M && cat nr_changes period_us cpu1/read/effective_limit groups/*/path \
		groups/0/read/effective_limit | xargs)"
change "period_us=100${NL}cpu3/read/limit=max${NL}groups=none"
check_eq "its lines may come in any order" "$((changes + 1)) 100 add remove" \
	"$(get nr_changes) $(get period_us) $(cd $M/groups && echo *)"
refused "only a change removes groups" Invalid experiment ask groups=none
refused "a descriptor with a request takes no change" busy fd 3 ask cpu1/monitor=1 administer \
	3>/dev/memweir
check "root's descriptor is of no use to a user" su nobody -c \
	'holder fd 3 administer 2>&1 | grep -q "not permitted"' 3>/dev/memweir
make_cgroup
for command in 'run --read 100M' protect; do
	# shellcheck disable=SC2086 # several words
	memweirctl $command -- holder fd 100 administer 2>/tmp/error
	check "nor is the one that '$command' passes on" grep -q 'administer: Operation not permitted' /tmp/error
done

in_background lock
one=$!
holder lock say >/tmp/second &
usleep 100000
check "a second writer waits" test ! -s /tmp/second
check "but memweirctl does not" timeout 5 memweirctl clear
end "$one"
wait $!
check "until the first is gone" test -s /tmp/second
