#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# save and apply, against the real module.
# lab: --cpus 2
# tiers: test
. /lib/test.sh

settings() {
	(cd /sys/kernel/memweir && grep . period_us reclaim sharing cpu*/*/limit cpu*/*/protected_limit \
		cpu*/*/event cpu*/*/bytes_per_event)
}

insmod /lib/memweir.ko
memweirctl set --cpus 1 --read 1234567890B/s --write 500MB/s --protected-read 20M --read-event r18 \
	--write-bytes-per-event 32 --period 4096us --reclaim on --sharing proportional
saved=$(settings)
check "save" memweirctl save saved.toml

rmmod memweir
insmod /lib/memweir.ko
fresh=$(settings)
check "apply --check needs no root" su nobody -c 'memweirctl apply --check saved.toml'
check "apply --check" memweirctl apply --check saved.toml
check_eq "and changes nothing" "$fresh" "$(settings)"

{ printf '\357\273\277' && sed 's/ = /=/; s/MB\/s/ mb\/S/; s/$/\r/' saved.toml; } >windows.toml
check "apply, with a BOM, CRLF, other spacing and other case" memweirctl apply windows.toml
check_eq "gives the saved settings after a reload" "$saved" "$(settings)"

cat >dead.toml <<-EOF
	version = 1
	period = "10ms"
	[[cpu]]
	cpus = "all"
	read = "2G"
	[[cpu]]
	cpus = 1
	write_event = "0x2a"
EOF
memweirctl apply dead.toml 2>err
check_eq "a dead event fails the file halfway" 1 $?
check "with its line and key" grep '^memweirctl: dead.toml:8: write_event: CPU 1' err
check_eq "and leaves the old settings" "$saved" "$(settings)"

sed -i '/write_event/d; 1a bandwidth = "3GiB/s"' dead.toml
memweirctl apply dead.toml 2>err
check_eq "an overbooked file is applied" 0 $?
check "with a warning" grep 'warning: the read limits add up to 4 GiB/s' err

rmmod memweir
insmod /lib/memweir.ko
memweirctl set --sharing spare --reclaim on --period 2ms --poll-interval 50us
echo 'version = 2' >bare.toml
memweirctl apply bare.toml
check_eq "sharing and reclaim that a file omits go off, and the rest stays" "none 0 2000 50" \
	"$(cd /sys/kernel/memweir && cat sharing reclaim period_us poll_us | xargs)"

memweirctl set --cpus 1 --write-event none
printf '%s\n' 'version = 2' '[[cpu]]' 'cpus = "all"' 'read = "2G"' 'write = "1G"' '[[group]]' \
	'cgroup = "/mispelt"' 'read = "1G"' >both.toml
memweirctl apply both.toml 2>err
check_eq "a core with no write event keeps its read limit" "1073741824 max 2147483648" \
	"$(cd /sys/kernel/memweir && cat cpu*/write/limit cpu1/read/limit | xargs)"
check "with a warning" grep 'CPU 1: no write limit is set' err
check "apply tells of a group that waits" grep 'no cgroup /mispelt now' err

printf '%s\n' 'version = 2' 'deadlines = ["90us"]' 'peroid = "1ms"' >typo.toml
memweirctl save typo.toml 2>err
check "save refuses a file with a typo" grep 'typo.toml:3: peroid' err
check "and leaves its deadlines" grep -q 90us typo.toml
