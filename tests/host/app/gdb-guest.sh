# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Sets the scene for gdb.sh, and prints what the running kernel says about it.
set -e
mount -t tmpfs none /dev/shm
tracing=/sys/kernel/tracing
cpu=/sys/kernel/memweir/cpu1

insmod /lib/memweir.ko read_limit=max,20M write_limit=max,30M
echo mono >$tracing/trace_clock
echo 1 >$tracing/events/memweir/memweir_release/enable
taskset 2 dd if=/dev/zero of=/dev/null bs=2M count=3 2>/dev/null
echo 0 >$tracing/tracing_on
# From now on the totals stand still.
echo max >$cpu/read/limit
echo max >$cpu/write/limit
echo "holds $(cat $cpu/nr_throttled) $(cat $cpu/throttled_usec)"
echo 900G >$cpu/read/limit
sed -n 's/.*memweir_release:/release/p' $tracing/trace | tail -n 5

writers kill 7 1 16 >/dev/null 2>&1 || true
target >/tmp/said &
until grep -q inheriting /tmp/said; do sleep 0.1; done
cat /tmp/said
echo "pid $!"
echo "program $(readlink /proc/$!/exe)"
awk '{ print "stat", $26, $27, $45, $46, $28 }' /proc/$!/stat
sed 's/^/map /' /proc/$!/maps
echo ready
wait $!
