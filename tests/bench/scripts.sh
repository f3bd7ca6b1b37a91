#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# One MemGuard script on the peer and on memguard.ko: the same text, the same rates.
# lab: --exact --cpus 4
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh

sh /lib/memguard-script.sh /lib/peer1.ko
mv /tmp/text /tmp/peer-text
{ read -r reads && read -r writes; } </tmp/rates
load
sh /lib/memguard-script.sh /lib/memguard.ko
check "the same text" diff /tmp/peer-text /tmp/text
for theirs in "$reads" "$writes"; do
	read -r rate
	check_between "KiB/s, against the peer's $theirs" $((theirs * 98 / 100)) $((theirs * 102 / 100)) "$rate"
done </tmp/rates
