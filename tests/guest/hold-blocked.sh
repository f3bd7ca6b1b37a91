#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# No group can use up what another's limit needs.
# lab: --exact --cpus 2
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

taskset -p 1 $$ >/dev/null
# shellcheck disable=SC3045 # busybox has it
ulimit -n 16384
make_cgroup /server
stage group read/limit=100M
add_group /server read/limit=10M

# Each overspends in the kernel, and blocks there before it can be held.
extra senders 4500 join $G/server go say nap 60000
usleep 500000
check_between "threads that are blocked in another group" 4500 4501 \
	"$(wc -l <$G/server/cgroup.threads)"
take actor cpu 1 join $BATCH work user 10 work user 100
check_rate "a hog beside them" 100 5
figure "a hog under 100M beside 4500 blocked threads, KiB/s" "$rate"
dismiss
