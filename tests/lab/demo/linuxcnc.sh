#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Hogs make a program that is not ours overrun, until one tune protects it.
. /lib/test.sh
# shellcheck source=tests/guest/tools/programs.sh
. /lib/programs.sh

echo
echo "4. LinuxCNC as Debian ships it (simulated: small caches and a slow DRAM channel)"
echo "   A HAL thread drives six axes each 150 us. An overrun counts when LinuxCNC logs it."
echo
insmod /lib/memweir.ko
cure linuxcnc 150us '--means protect'
