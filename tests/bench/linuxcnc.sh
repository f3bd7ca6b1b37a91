#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# One tune for a HAL thread of Debian's LinuxCNC, on a small cache and a slow channel.
# lab: --dram-mib 1200 --cpus 4 --cache-kib 32 --bare linuxcnc-uspace --debian libedit2 --debian libudev1 --debian libstdc++6
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh
# shellcheck source=tests/guest/tools/programs.sh
. /lib/programs.sh

load
cure linuxcnc 150us
