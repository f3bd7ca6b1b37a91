#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Debian's crun and systemd: a container and a service keep their limits over a restart.
# lab: --exact --cpus 2 --debian crun --debian systemd
# kernels: arm64-*
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh
# shellcheck source=tests/guest/tools/container.sh
. /lib/container.sh

load period_us=1000
memweirctl set --cgroup /box --read 200M 2>/dev/null
for start in first second; do
	in_container box hog -c 1 -t 100 >/tmp/hog.box
	result box
	check_rate "a container's $start start" 200 2
	says "it is waited for again" '/box waiting' memweirctl status
done
in_container neighbour hog -c 1 -t 5 >/tmp/hog.box
result box
check_free "another container"

# unit NAME LINE...: with none of the dependencies that a whole machine would have.
unit() {
	local name="$1"

	shift
	printf '%s\n' '[Unit]' DefaultDependencies=no "$@" >"/etc/systemd/system/$name"
}

# systemd is the first process of a PID namespace, and has the guest's own cgroups.
there() {
	nsenter -t "$systemd" -p -m "$@"
}

# holds WHAT VERB UNIT MIB
holds() {
	rm -f /tmp/hog.unit
	[ "$2" = none ] || there systemctl "$2" "$3"
	await test -s /tmp/hog.unit
	result unit
	check_rate "$1" "$4" 2
}

mkdir -p /etc/systemd/system
rm -r /lib/systemd/system-generators
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
hog='ExecStart=/bin/sh -c "hog -c 1 -t 100 >/tmp/hog.unit; exec sleep 99"'
unit lab.target 'Wants=limits.service mapper.service'
unit limits.service '[Service]' Type=oneshot 'ExecStart=memweirctl apply /tmp/boot.toml'
unit mapper.service After=limits.service '[Service]' "$hog"
unit night@.service '[Service]' Slice=batch-low.slice "$hog"
printf '%s\n' 'version = 2' '[[group]]' 'unit = "mapper.service"' 'read = "300M"' >/tmp/boot.toml

container=lab unshare -pf --mount-proc /lib/systemd/systemd --unit=lab.target --log-target=null \
	--show-status=no >/dev/null 2>&1 &
await pidof systemd
systemd=$(pidof systemd)
holds "a service that the configuration names, from its first start" none mapper 300
check "set --unit, while it runs" there memweirctl set --unit mapper --read 200M
holds "after a restart" restart mapper 200

says "set --unit, before it runs" 'no cgroup /batch.slice/batch-low.slice/night@1.service now' \
	there memweirctl set --unit night@1.service --read 250M
holds "an instance in a slice" start night@1 250
says "a unit that systemd does not know" 'knows no unit maper.service' \
	there memweirctl set --unit maper --read 200M
there memweirctl clear --unit maper
there memweirctl clear --unit night@1
check_eq "clear --unit" /system.slice/mapper.service "$(group_paths)"
kill -KILL "$systemd"
wait
