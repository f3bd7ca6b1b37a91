#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Groups through set, clear, save, apply, status and top.
# lab: --exact --cpus 2
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh

# inside CGROUP COMMAND...
inside() {
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo 0 >"$0/$1/cgroup.procs" && shift && exec "$@"' $C "$@"
}

load period_us=1000
says "a cgroup that is not there yet is waited for" 'no cgroup /batch now' \
	memweirctl set --cgroup $C/batch/ --read 200MiB/s --write 50M --protected-read 5M
says "status shows that, and the bursts" '/batch waiting 200 MiB/s 50 MiB/s .* 409.6 KiB 102.4 KiB' \
	memweirctl status
memweirctl set --cgroup /batch --write max 2>/dev/null # a reader starts with a dirty cache
mkdir -p $C/batch/night $C/free
usleep 20000
measure -c 1 -t 100 -g $C/batch/night
check_rate "it binds a descendant once it is" 200 2
says "Prometheus has it" 'memweir_group_holds_total{cgroup="/batch"} [1-9]' \
	su nobody -c 'memweirctl status --prometheus'
says "and so has JSON" '"path": "/batch", "state": "limited".*"burst_bytes": 419430' \
	memweirctl status --json

inside batch/night hog -c 1 -t 900 >/dev/null &
inside free memweirctl load --cpus=0 --size=4M --rate=600M >/dev/null &
usleep 120000
# On the hog's CPU, top would take whole windows from it.
taskset 1 memweirctl top --cgroups --csv --interval 60ms --count 1 >top.csv
check_between "top has the group's MiB/s" 196 204 \
	"$(awk -F , '$2 == "group" && $15 == "/batch" { print int($4 / 1048576) }' top.csv)"
check_eq "and ranks a cgroup with no limit above it" "/free /batch/night" \
	"$(awk -F , '$2 == "cgroup" { print $15 }' top.csv | head -2 | xargs)"
cat $C/free/cgroup.procs $C/batch/night/cgroup.procs | xargs kill
wait

memweirctl set --cgroup '/a\x2db "é"' --protect on --protect-priority 80 2>/dev/null
memweirctl save saved.toml
memweirctl clear
check_eq "clear leaves no group, and no protection" " 0" "$(group_paths) $(get protect_priority)"
memweirctl set --cgroup /free --read 100M
check "apply" memweirctl apply saved.toml
check_eq "brings back what was saved, and nothing else" "$(cat saved.toml)" "$(memweirctl save -)"
check "which had it all" grep -c -e '^protect_priority = 80' saved.toml

# The reader is protected by its priority, then by its group; the hog has 5 MiB/s meanwhile.
protects() {
	local what="$1" start=$(($(hog now) + 150))

	shift
	inside batch hog -c1 "-a$start" -t50 -z >/tmp/hog.batch &
	inside free hog -c0 "-a$((start - 5))" -t60 "$@" >/dev/null
	wait
	result batch
	check_between "$what, KiB/s" 4096 5632 "$rate"
}
memweirctl set --cgroup /batch --read max --write max
protects "--protect-priority binds the group" -zs80
memweirctl set --cgroup /free --protect on --protect-priority 0
protects "and so does --protect on" -z
says "a protected limit that cannot bind" 'warning: group /free: .* never binds' \
	memweirctl set --cgroup /free --protected-write 9M

memweirctl clear --cgroup batch
memweirctl set --cgroup /free --protect off --protected-write max 2>/dev/null
check_eq "one group goes by clear, and one with its last setting" 1 "$(cat $M/groups/*/path | wc -l)"
says "a group that has no settings" 'warning: /batch has no settings' memweirctl clear --cgroup /batch
memweirctl clear

says "a limit too small" 'group /free: .*too small.*at least 1MiB/s' \
	memweirctl set --cgroup /free --read 1K
says "a CPU's setting" 'is for CPUs' memweirctl set --cgroup /free --read-event r17
says "a group's setting" 'is for a group' memweirctl set --cpus 1 --protect on
says "no systemd" 'systemctl.*--cgroup PATH' memweirctl set --unit mapper --read 9M
says "no root" 'only root' su nobody -c 'memweirctl set --cgroup /free --read 9M'
says "only cgroup v1" 'only cgroup v1.*unified_cgroup_hierarchy' unshare -m sh -c \
	"umount $C && mount -t cgroup -o none,name=old none $C && memweirctl set --cgroup /x --read 9M"
check_eq "they changed nothing" "" "$(group_paths)"
rmdir $C/batch/night $C/batch $C/free

load hold_thread=1
says "where cores are held there are no groups" 'whole cores.*--cpus' \
	memweirctl set --cgroup /batch --read 9M
says "status says what that costs" 'every task on a held core stalls' memweirctl status
says "and so does doctor" 'every task on a held core stalls' memweirctl doctor --cpus 1
check "clear still works" memweirctl clear
