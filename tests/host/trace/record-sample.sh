#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Makes the recording that the host's tests read:
#   tests/lab/run --kernel armhf-6.1 --exact --cpus 2 --out DIR tests/host/trace/record-sample.sh
set -e
insmod /lib/memweir.ko
echo 2048 >/sys/kernel/memweir/sample_events
memweirctl set --cpus 1 --read 200M
cat >/tmp/work <<'END'
taskset 2 trace-known hog 2 &
trace-known call 3
trace-known name "$(printf '=a,"b\\\033[1m\n<i>')"
wait
trace-known deadlock
END
memweirctl trace record -o /out/version-1.trace -a locks,memory \
	-p trace-known:sleep_and_compute -- sh /tmp/work
cat /sys/kernel/memweir/cpu1/nr_throttled /sys/kernel/memweir/cpu1/throttled_usec
