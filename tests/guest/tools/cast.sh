# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Scenes of actors, under a limit of CPU 1 or of the group /batch: ". /lib/cast.sh".
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# shellcheck disable=SC2034 # for the tests
steps='' met='' waits='' gaps='' took='' status='' BATCH=$G/batch

# stage core|group [FILE=VALUE]...: a fresh module. Sets owner to the folder with those settings.
stage() {
	local setting

	load
	owner=cpu1
	if [ "$1" = group ]; then
		add_group /batch
		owner=$group
	fi
	shift
	for setting; do
		put "$owner/${setting%%=*}" "${setting#*=}"
	done
}

# cue MS: sets start to so long from now, for "actor at" and "hog -a".
# shellcheck disable=SC2034 # for the tests
cue() {
	start=$(($(hog now) + $1))
}

# cast NAME STEP...: an actor in the background. Once it has ended, "heard NAME" takes its figures.
cast() {
	local name="$1"

	shift
	: >"/tmp/actor.$name"
	{ actor "$@" || test_record FAIL "the actor $name gave status $?"; } >"/tmp/actor.$name" &
}

heard() {
	take cat "/tmp/actor.$1"
}

# extra STEP...: an actor in the background that says "say" and is then only scenery, until
# "dismiss". It returns once that is said.
extra() {
	: >/tmp/extra
	actor "$@" >/tmp/extra &
	extra=$!
	while [ ! -s /tmp/extra ] && kill -0 $extra; do
		usleep 5000
	done
}

dismiss() {
	check "  the scenery lasted" kill "$extra"
	wait "$extra" 2>/dev/null
}

# check_worst WHAT CONTROL MARGIN: the last worst step is at most MARGIN us over CONTROL.
check_worst() {
	check_between "$1, worst step, us" 1 $(($2 + $3)) "$worst"
	figure "$1, us over no limit" $((worst - $2))
}

# check_held WHAT: the owner's limit has stopped someone.
check_held() {
	check_between "$1, holds" 1 $((1 << 30)) \
		$(($(get "$owner/nr_throttled") + $(get cpu1/nr_irq_holds)))
}

make_cgroup /batch
