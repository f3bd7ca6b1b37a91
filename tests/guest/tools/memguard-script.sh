# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# sh /lib/memguard-script.sh MODULE: an experiment that knows only MemGuard's interface.
# It needs four CPUs, and leaves the files' text in /tmp/text and two rates in /tmp/rates.
set -e
D=/sys/kernel/debug/memguard
# This script's own commands must not take from the hogs' cores.
taskset -p 1 $$ >/dev/null

insmod "$1" g_period_us=1000 g_read_counter_id=0x17 g_write_counter_id=0x18
cat $D/read_limit $D/write_limit >/tmp/text
echo mb 100 200 300 400 >$D/read_limit
echo 8000 8000 1000 8000 >$D/write_limit
echo rt 3 1 >$D/control
echo reclaim 1 >$D/control
echo exclusive 5 >$D/control
usleep 50000
cat $D/read_limit $D/write_limit $D/control >>/tmp/text
echo reclaim 0 >$D/control
echo exclusive 0 >$D/control

start=$(($(hog now) + 200))
hog -c 1 -a $start -t 200 >/tmp/reads &
hog -c 2 -p write -a $start -t 200 >/tmp/writes &
usleep 300000
cat $D/usage >/tmp/usage
wait
sed 's/[0-9]* /N /g' /tmp/usage >>/tmp/text
sed 's/^rate=\([0-9]*\).*/\1/' /tmp/reads /tmp/writes >/tmp/rates
rmmod memguard
