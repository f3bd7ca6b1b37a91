#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A cgroup's path is taken as it is given, and apply accepts all that save writes.
# lab: --exact --cpus 2
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh

load
# The last ends with a byte that the kernel's isspace() takes for a space.
for path in '/tail ' "$(printf '/bad\377')" "$(printf '/voil\303\240')"; do
	make_cgroup "$path"
	memweirctl set --cgroup "$path" --read 100M
	memweirctl save saved.toml
	memweirctl clear --cgroup "$path"
	check_eq "clear finds the group" "" "$(group_paths)"
	memweirctl apply saved.toml
	check_eq "its path comes back from a file" "$path:limited" \
		"$(get groups/0/path):$(get groups/0/state)"
	put groups/remove "$path"
	rmdir "$G$path"
done

# 256 other groups, so that the old and the new do not fit side by side.
for name in Old New; do
	echo 'version = 2' >$name.toml
	seq 256 | sed "s|.*|[[group]]\ncgroup = '/u.slice/a.slice/org.a.b.c.d.$name-&.scope'\nprotect = true|" \
		>>$name.toml
	check "256 $name groups" sh -c "memweirctl apply $name.toml 2>/dev/null"
done
check_eq "take the place of the others" "256 256" \
	"$(group_paths | wc -w) $(cat $M/groups/*/path | grep -c New)"
says "there is no room for one more" 'room for 256 groups' memweirctl set --cgroup /a --protect on
memweirctl save saved.toml 2>/dev/null
check "apply accepts them from save" sh -c 'memweirctl apply saved.toml 2>/dev/null'
