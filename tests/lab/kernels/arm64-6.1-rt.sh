# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian 12's kernel with PREEMPT_RT.

GUEST_ARCH=arm64
MACHINE=virt

provide_kernel() {
	debian_kernel bookworm rt-arm64
}
