#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Whatever memweirctl refuses, it names the cause and the cure, and changes nothing.
# lab: --cpus 2
# tiers: test
. /lib/test.sh

sys=/sys/kernel/memweir

settings() {
	[ ! -d $sys ] || (cd $sys && grep . period_us reclaim sharing cpu*/*/*limit cpu*/*/event)
}

# refused STATUS 'CAUSE.*CURE' COMMAND...
refused() {
	local status="$1" words="$2" before actual

	shift 2
	before=$(settings)
	"$@" >out 2>err
	actual=$?
	if [ $actual = "$status" ] && [ ! -s out ] && [ "$(wc -l <err)" = 2 ] &&
		tr '\n' ' ' <err | grep -q -e "$words" && [ "$before" = "$(settings)" ]; then
		check "refused: $(echo "$*" | cut -c 1-70)" true
	else
		check_eq "refused: $*" "$status $words" "$actual $(cat out err)"
	fi
}

as_nobody() {
	su nobody -c "$*"
}

for command in status clear 'set --cpus 1 --read 100M' 'protect -- true'; do
	# shellcheck disable=SC2086 # several words
	refused 1 'not loaded.*modprobe' memweirctl $command
done

insmod /lib/memweir.ko
memweirctl set --cpus 0-1 --read 2G --write 1G
check_eq "the limit that must survive" $((2 << 30)) "$(cat $sys/cpu1/read/limit)"

refused 2 'empty.*100MiB/s' memweirctl set --cpus 1 --read ''
refused 2 'negative.*100MiB/s' memweirctl set --cpus 1 --read -5M
refused 2 'number.*100MiB/s' memweirctl set --cpus 1 --read fast
refused 2 'no unit.*100MiB/s' memweirctl set --cpus 1 --read 100
refused 2 'longer than.*100MiB/s' memweirctl set --cpus 1 --read "$(printf %05000d 1)M"
refused 2 'too large.*100MiB/s' memweirctl set --cpus 1 --read 99999999999999999999G
refused 2 'out of range.*1024GiB/s' memweirctl set --cpus 1 --read 1025G
refused 1 'too small.*at least 1MiB/s' memweirctl set --cpus 0-1 --write 1G --read 1K
refused 1 'no CPU 2.*CPUs 0-1' memweirctl set --cpus 1-2 --read 100M
refused 2 'backwards.*1-3' memweirctl set --cpus 1-0 --read 100M
refused 2 'which CPUs.*--cpus all' memweirctl set --read 100M
refused 2 'out of range.*100us' memweirctl set --period 0
refused 2 'sharing.*proportional' memweirctl set --sharing lots
refused 2 'no option.*--read?' memweirctl set --cpus 1 --raed 100M
refused 2 'no event named.*--list' memweirctl set --cpus 1 --read-event l2d_cache_refil
refused 1 'no write event.*--write-event' memweirctl set --cpus 1 --write-event none
refused 1 'only root.*sudo' as_nobody memweirctl set --cpus 1 --read 100M
refused 1 'only root.*sudo' as_nobody memweirctl clear
refused 1 'Permission denied.*chgrp' as_nobody memweirctl protect -- true
memweirctl set --cpus 0 --protected-read 1G
refused 1 'cannot run.*PATH' memweirctl protect -- no-such-program
refused 1 'offline.*CPUs 0-1' memweirctl load --cpus 2
refused 2 'buffer.*half' memweirctl load --size 1T
check "status needs no root" as_nobody memweirctl status

# Only the module can refuse these.
refused 1 'lacks.*nothing was changed.*--list' \
	memweirctl set --cpus 0-1 --period 2ms --read 3G --write-event 0x2a
refused 1 'waits.*nothing was changed.*--list' \
	memweirctl set --cpus 0-1 --period 2ms --write 3G --read-event cpu_cycles

# Either order of these writes is wrong for one of the two changes.
check "a longer period with a limit that needs it" \
	sh -c 'memweirctl set --period 100us && memweirctl set --cpus 1 --period 10ms --read 2M'
refused 1 'too small.*longer period' memweirctl set --period 100us
check "a shorter period with the limit that allows it" \
	memweirctl set --cpus 1 --period 100us --read 100M
memweirctl set --period 333us
lowest=$(cat $sys/cpu1/read/min_limit)
refused 1 "at least ${lowest}B/s" memweirctl set --cpus 1 --read $((lowest - 1))B/s
check "the module's own minimum is accepted" memweirctl set --cpus 1 --read "${lowest}B/s"
