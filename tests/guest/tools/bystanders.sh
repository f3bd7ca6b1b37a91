# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Scenes with a held hog on CPU 1 and a task that has done nothing wrong: ". /lib/bystanders.sh".
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh

# shellcheck disable=SC2034 # for the tests
mean='' share=''

# beside_hog LIMIT COMMAND...: takes its figures, once a hog is under way.
beside_hog() {
	local limit="$1" holds

	put cpu1/read/limit max
	start_hog beside -c 1 -k 32 -t 5000
	usleep 20000
	put cpu1/read/limit "$limit"
	usleep 5000
	shift
	holds=$(get cpu1/nr_throttled)
	take "$@"
	[ "$limit" = max ] || [ "$(get cpu1/nr_throttled)" -gt $((holds + 10)) ] ||
		test_record FAIL "the hog was hardly held beside $*"
	kill $!
	wait
}

# cyclic LOOPS
cyclic() {
	cyclictest -q -a 1 -t 1 -p 90 -i 1037 -l "$1" |
		sed -n 's/.*Max: *\([0-9]*\).*/worst=\1000/p'
}

# huge_pages LIMIT WHAT MS: programs start on CPU 1, at several phases of the task's period.
huge_pages() {
	put cpu1/read/limit "$1"
	{ bystander "$2" 1 90 "$3" || echo "status $?"; } >/tmp/wake &
	while [ ! -s /tmp/wake ]; do
		hog -c 1 -t 1 -z >/dev/null
	done
	wait
	take cat /tmp/wake
	rm /tmp/wake
}

# inode_lock: CPU 0 writes to a file that a hog in a limited group keeps filling.
inode_lock() {
	load
	make_cgroup /filler
	add_group /filler read/limit=100M
	sh -c "echo 0 >$G/filler/cgroup.procs; exec bystander filler 1 0 400" &
	usleep 150000
	take bystander inode 0 0 200
	wait
	check "the group's hog was held" test "$(get "$group/nr_throttled")" -gt 50
	rmdir $G/filler
}

taskset -p 1 $$ >/dev/null
insmod /lib/lab.ko
load
