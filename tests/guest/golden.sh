#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The files in sysfs and the reports of memweirctl are as in tests/golden/.
# lab: --exact --cpus 2 --cache-kib 64 --dma-mib 500 --add tests/golden/sysfs.txt --add tests/golden/live.txt --add tests/golden/keys.txt
# kernels: arm64-6.1
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh

# From JSON: the path and type of each value, in order, and once for all items of a list.
keys() {
	awk '
		function leaf(type) { if (!seen[path " " type]++) print path, type }
		{ text = text $0 }
		END {
			while (match(text, /"([^"\\]|\\.)*":?|[][{}]|[^][{}", ]+/)) {
				token = substr(text, RSTART, RLENGTH)
				text = substr(text, RSTART + RLENGTH)
				if (token == "{") {
					outer[++depth] = path
				} else if (token == "[") {
					leaf("list")
					outer[++depth] = path
					path = path "[]"
				} else if (token == "}" || token == "]") {
					path = outer[depth--]
				} else if (token ~ /":$/) {
					path = outer[depth] "." substr(token, 2, length(token) - 3)
				} else {
					leaf(token ~ /^"/ ? "text" : token == "null" ? "null" : token ~ /^[tf]/ ? "flag" : "number")
				}
			}
		}'
}

# Numbers, their units and the columns that they push.
figures() {
	sed -E 's/[0-9]+(\.[0-9]+)?( ([KMG]?i?B|[num]?s)\b)?/N/g; s/ +/ /g'
}

counts() {
	local keys='pid|nr_[a-z_]+|[a-z_]+_usec|measured_bytes|events|max_window|escaped|bytes|uncharged[a-z_]*'

	sed -E "s/(\"($keys)\": )[0-9]+/\1N/
		/^memweir_[a-z_]*(_total|dram_|measured_|max_window|oldest_)/ { s/ [0-9]+\.[0-9]{6}$/ N.N/; s/ [0-9]+$/ N/; }"
}

# Which processes a report catches is a matter of timing.
frame() {
	figures | awk '!/^$|(^| )N N% |,process,/ || /hog$|,hog,|\/batch$/'
}

# show FILTER ARGUMENT...
show() {
	local filter="$1"

	shift
	echo "\$ memweirctl $*"
	memweirctl "$@" 2>said >report
	[ -s report ] || cat said
	$filter <report
	echo
}

print_sysfs() {
	find $M /sys/module/memweir/parameters /dev/memweir | sort | xargs stat -c '%A %n'
}

print_live() {
	local json

	for json in '' --json; do
		show cat events $json
		show cat events r17 cache-misses $json
	done
	show figures doctor
	# Under "protect", there is a section to list.
	echo "\$ memweirctl status --json"
	memweirctl protect -- memweirctl status --json | counts
	show counts status --prometheus
	show figures status | grep -v " escaped the "
	show frame top --count 1 --interval 10ms
	hog -c 1 -g $G/batch -t 10000 >/dev/null &
	usleep 20000
	show frame top --count 1 --interval 20ms --cpus 1 --processes 1
	show frame top --count 1 --interval 20ms --cpus 1 --processes 1 --cgroups
	show frame top --count 1 --interval 20ms --cpus 1 --processes 1 --cgroups --csv
	show keys top --count 1 --interval 20ms --cpus 1 --processes 1 --cgroups --json
	kill $!
	wait
}

# shellcheck disable=SC2086 # several words
print_keys() {
	local bench='--patterns read --size 1M --json' loop='scene loop -n 3 -p 2000'

	show keys doctor --json
	show keys load --cpus 1 --size 1M --duration 1ms --json
	show keys calibrate --cpus 1 --size 1M --duration 1ms --json
	show keys tune $bench --runs 2 --max-slowdown 90% -o slowdown.toml -- usleep 5000
	show keys tune $bench --runs 2 --max-slowdown 90% --means limit,period -o period.toml -- usleep 5000
	show keys tune $bench --deadline 1.5ms -o deadline.toml -- $loop
	show keys verify $bench --runs 2 --max-slowdown 90% -- usleep 5000
	show keys verify $bench --deadline 1.5ms -- $loop
	# So short a check may fail, and then it has a cure.
	show keys selftest --cpus 1 --size 1M --duration 10ms --json | sed '/\.cure /s/ .*//' | awk '!seen[$0]++'
}

pinned() {
	"print_$1" >"/out/$1.txt"
	if [ -n "${REWRITE-}" ]; then
		check "$1.txt is written" test -s "/out/$1.txt"
	else
		check "$1.txt" diff "/usr/local/bin/$1.txt" "/out/$1.txt"
	fi
}

mkdir -p /out
taskset -p 1 $$ >/dev/null
load
insmod /lib/fsl_imx8_ddr_perf.ko
make_cgroup /batch
memweirctl set --cpus 1 --read 900M --protected-write 50M --sample-events 256
memweirctl set --cgroup /batch --read 800M --write 700M
pinned sysfs
pinned live
memweirctl clear
memweirctl set --cpus 1 --read 900M
pinned keys
