#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# An NMI inside the stop of a counter cannot start a storm, which nothing there would limit.
# lab: --exact
# kernels: arm64-debug amd64-*
# tiers: matrix debug
. /lib/test.sh

check "the race runs" insmod /lib/stop-race.ko
cd /sys/module/stop_race/parameters || exit
check_between "overflows inside a stop" 1 4000 "$(cat unreported)"
check_eq "none reloads a short period" 0 "$(cat short_reloads)"
