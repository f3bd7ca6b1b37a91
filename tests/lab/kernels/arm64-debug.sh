# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A small Linux 6.1 with the kernel's own checkers, on which overflows are NMIs.

GUEST_ARCH=arm64
MACHINE=virt
CMDLINE+=(irqchip.gicv3_pseudo_nmi=1)
DEFAULT_GIC=3
DEFAULT_MEMORY=384 # kmemleak scans it all

provide_kernel() {
	source_kernel 6.1 "$LAB/kernels/arm64-debug.config"
}
