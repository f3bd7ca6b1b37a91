# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian 12's 32-bit Arm kernel, on the ODROID-X.

GUEST_ARCH=armhf
MACHINE=exynos4412
DEFAULT_CPUS=4
EXPLICIT_ONLY=1

provide_kernel() {
	debian_kernel bookworm armmp
}
