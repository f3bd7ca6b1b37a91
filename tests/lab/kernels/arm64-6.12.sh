# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian 13's kernel, as built for Debian 12.

GUEST_ARCH=arm64
MACHINE=virt

provide_kernel() {
	debian_kernel bookworm 6.12-arm64
}
