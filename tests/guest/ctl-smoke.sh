#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Each setting goes through memweirctl to the module and back, on every kernel.
# lab: --cpus 2
# tiers: test matrix
. /lib/test.sh

sys=/sys/kernel/memweir

values() {
	(cd $sys && cat "$@" | xargs)
}

insmod /lib/memweir.ko

check "set" memweirctl set --cpus 1 --read '200 mib/s' --write 50MB/s --protected-read 20M \
	--period 2ms --reclaim on --sharing Spare
check_eq "sysfs has it" "209715200 50000000 20971520 2000 1 spare max" "$(values cpu1/read/limit \
	cpu1/write/limit cpu1/read/protected_limit period_us reclaim sharing cpu0/read/limit)"

memweirctl status >text
check "status shows the settings" grep 'period 2ms, reclaim on, sharing spare' text
check "status shows the limits" grep -E '^ +1 +(limited|held) +200 MiB/s +47.7 MiB/s .* 20 MiB/s' text
check "as JSON" sh -c 'memweirctl status --json | grep "\"protected_limit\": 20971520"'
check "as metrics" sh -c 'memweirctl status --prometheus |
	grep -x "memweir_limit_bytes_per_second{cpu=\"1\",direction=\"write\"} 50000000"'

check_eq "protect holds a section" 1 "$(memweirctl protect -- cat $sys/protectors)"
memweirctl protect -- sh -c 'exit 7'
check_eq "and passes on the exit status, and lets go" "7 0" "$? $(values protectors)"

check "status --check passes" memweirctl status --check
memweirctl set --cgroup /mispelt --read 100M 2>/dev/null
memweirctl status --check >/dev/null 2>text
check_eq "and fails for a limit that binds nothing" 1 $?
check "with the cause" grep '/mispelt: there is no such cgroup' text

check "clear" memweirctl clear
check_eq "nothing is left" "off max max" \
	"$(values cpu1/state cpu1/read/limit cpu1/read/protected_limit)"
