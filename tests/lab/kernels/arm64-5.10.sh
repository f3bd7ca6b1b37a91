# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian 11's kernel.

GUEST_ARCH=arm64
MACHINE=virt

provide_kernel() {
	debian_kernel bullseye arm64
}
