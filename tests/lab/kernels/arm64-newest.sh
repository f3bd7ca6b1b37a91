# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The kernel of trixie-backports.

GUEST_ARCH=arm64
MACHINE=virt
# It was configured for a newer gcc. Without the second setting, gcc 12 leaves
# cold functions unaligned, and ftrace oopses when the module loads.
KBUILD_ARGS+=(CONFIG_CC_HAS_MIN_FUNCTION_ALIGNMENT= KCFLAGS=-D__cold__=)

provide_kernel() {
	debian_kernel trixie arm64
}
