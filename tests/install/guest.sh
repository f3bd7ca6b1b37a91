#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the Debian guest at each of its two boots. That guest has no PMU, so
# the limit is on page faults, at a page each.
# shellcheck source=tests/guest/lib.sh
. ./lib.sh

cpu=/sys/kernel/memweir/cpu1
limit=$((64 << 20))

# All files but logs, caches, and what apt, systemd and DKMS keep for themselves.
list_files() {
	find / -xdev | grep -vE '^/(root|tmp|var/(log|cache|tmp))/' |
		grep -vE '^/var/lib/(apt/|systemd/(timers|random-seed)|dkms/mok\.)' | sort
}

set_limit() {
	echo page-faults >$cpu/read/event && echo 4096 >$cpu/read/bytes_per_event &&
		"$1" set --cpus 1 --read 64MiB/s --irq-hold 200us
}

# dd touches each page of its buffer for the first time.
# One long call in the kernel, which only waits in interrupts can hold: a page for each.
check_limit_holds() {
	start=$(date +%s%N)
	taskset -c 1 dd if=/dev/zero of=/dev/null bs=256M count=1 2>/dev/null
	check_between "$1: MiB/s of new pages" 1 66 $((256000000000 / ($(date +%s%N) - start)))
	check "$1: the core was held" test "$(cat $cpu/nr_throttled)" -gt 0
}

first_boot() {
	list_files >/root/before
	check "the packages install" apt-get install -y --no-install-recommends ./memweir-*.deb
	check_eq "DKMS has built the module" installed "$(dkms status memweir | sed 's/.*: //')"
	check_eq "and memguard.ko" memweir "$(modinfo -F depends memguard)"
	check "the module loads by name" modprobe memweir
	check "the packaged tool sets a limit" set_limit memweirctl
	check "it saves the settings" memweirctl save /etc/memweir.toml
	systemctl reboot
}

second_boot() {
	check "the service ran at boot" systemctl is-active memweir
	check_eq "the limit is back after a reboot" $limit "$(cat $cpu/read/limit)"
	check_limit_holds "after the reboot"
	check "the service stops" systemctl stop memweir
	check_eq "which lifts the limit" max "$(cat $cpu/read/limit)"
	check "the service starts again" systemctl start memweir

	check "the packages are purged" apt-get purge -y memweir-dkms memweir-tools
	check "the module is unloaded" test ! -e /sys/module/memweir
	list_files >/root/after
	check_eq "no file is left or lost" "" "$(diff /root/before /root/after)"

	cp -r installed/opt /
	cp -r installed/lib/modules /lib/
	depmod
	check "make install: the module loads by name" modprobe memweir
	check "make install: the tool sets a limit" set_limit /opt/memweir/bin/memweirctl
	check_limit_holds "make install"
	check "make install: the manual is there" test -s /opt/memweir/share/man/man8/memweirctl-set.8
	check "make install: the service is valid" \
		systemd-analyze verify --man=no /opt/memweir/lib/systemd/system/memweir.service
	echo "all steps ran"
	systemctl poweroff
}

trap '' TERM # from the shutdown that this script asks for
echo never >/sys/kernel/mm/transparent_hugepage/enabled
if [ -e /root/before ]; then
	second_boot
else
	first_boot
fi
# The host counts the failures; a failing status would stop the reboot.
trap - EXIT
