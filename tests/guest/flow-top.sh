#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# top names the heavier of two hogs on one core, and agrees with their own counts.
# lab: --exact --cpus 2
# tiers: test
. /lib/test.sh

sys=/sys/kernel/memweir

# hog NAME RATE: under that name, on CPU 1.
hog() {
	ln -s "$(which memweirctl)" "$1"
	"./$1" load --cpu 1 --size 4M --rate "$2" --duration 0.4s --csv >"$1.csv" &
}

# field COLUMN ROW FILE: of the first CSV row that matches.
field() {
	grep -e "$2" "$3" | head -1 | cut -d , -f "$1"
}

insmod /lib/memweir.ko
taskset -p 1 $$ >/dev/null

hog light 300M
hog heavy 900M
usleep 50000
memweirctl top --csv --interval 0.25s --count 1 >top.csv
wait
cat top.csv
heavy=$(field 5 read, heavy.csv)
light=$(field 5 read, light.csv)
own=$((100 * heavy / (heavy + light)))

share() {
	field 8 ",$1," top.csv | awk '{ printf "%.0f", 100 * $1 }'
}

check_eq "the heavier comes first" heavy "$(field 7 ,process, top.csv)"
check_between "its share, %" $((own - 5)) $((own + 5)) "$(share heavy)"
check_between "the other's, %" $((95 - own)) $((105 - own)) "$(share light)"
check_between "the core's rate, as % of theirs" 97 103 \
	$((100 * $(field 4 ,cpu,1, top.csv) / (heavy + light)))
check_eq "it leaves the core as it was" "off 0" "$(cat $sys/cpu1/state $sys/cpu1/monitor | xargs)"

memweirctl set --cpus 1 --read 200M
hog held max
usleep 50000
su nobody -c 'memweirctl top --csv --interval 0.1s --count 1' >top.csv 2>err
check_between "without root, a limited core's MiB/s" 196 204 $(($(field 4 ,cpu,1, top.csv) >> 20))
check_between "and the time that it was held, %" 90 100 \
	"$(field 10 ,cpu,1, top.csv | awk '{ printf "%.0f", 100 * $1 }')"
check "it says what is missing" grep 'no processes.*root' err

memweirctl top --json --interval 20ms >top.json &
usleep 100000
kill $!
wait
check "the JSON stream names the hog" grep -q '"command":"held","cpus":\[1\]' top.json
check_eq "a signal leaves no core monitored" 0 "$(cat $sys/cpu0/monitor)"
