# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian 12's x86-64 kernel.

GUEST_ARCH=amd64
MACHINE=pc

provide_kernel() {
	debian_kernel bookworm amd64
}
