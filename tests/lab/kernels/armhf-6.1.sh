# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian 12's 32-bit Arm kernel.

GUEST_ARCH=armhf
MACHINE=virt

provide_kernel() {
	debian_kernel bookworm armmp
}
