#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A limit that is not in force says so, and is back as soon as it can be.
# lab: --exact --cpus 3
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/cast.sh
. /lib/cast.sh

taskset -p 4 $$ >/dev/null
rival evict &
rival=$!
usleep 50000
stage group read/limit=100M
check_eq "a group's state" limited "$(get "$owner/state")"
kill -USR1 $rival
usleep 10000
check_eq "once a CPU's counter is taken" fault "$(get "$owner/state")"
take actor join $BATCH cpu 0 work user 5
check_free "and there it is not limited"
check_eq "as that CPU says" fault "$(get cpu0/state)"

# However long it was gone. The rival's counters are free only once it has ended.
mkfifo /tmp/free
cast hog join $BATCH await /tmp/free nap 50 cpu 0 work user 100
sleep 3
kill $rival
wait $rival 2>/dev/null
: 1<>/tmp/free
wait
heard hog
check_rate "50 ms after the counter is free" 100 5
check_eq "the group's state" limited "$(get "$owner/state")"

# The trial of a dead event keeps to half of the limit, and so takes two minutes.
stage core read/limit=100M
put cpu0/read/limit 1M
set_online 1 0
sh -c "echo 0x60 >$M/cpu0/read/event" 2>/dev/null &
trial=$!
usleep 100000
# In case the trial keeps the CPU from coming.
{ sleep 2 && kill -KILL $trial; } 2>/dev/null &
take actor run sh -c "echo 1 >/sys/devices/system/cpu/cpu1/online"
check_between "a CPU comes online during a trial, ms" 0 500 "$took"
take actor nap 45 cpu 1 work user 100
check_rate "and 50 ms later is limited" 100 5
check "while the trial goes on" kill -KILL $trial
wait
