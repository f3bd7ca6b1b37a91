# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A small kernel for the ODROID-X: Debian's source of Linux $EXYNOS_LINUX, with
# the patch $EXYNOS_PATCH if that is set.

GUEST_ARCH=armhf
MACHINE=exynos4412
DEFAULT_CPUS=4
EXPLICIT_ONLY=1

provide_kernel() {
	# With an empty patch for none, both kernels share one build tree.
	source_kernel "${EXYNOS_LINUX:-6.1}" "$LAB/kernels/exynos4412-source.config" \
		"${EXYNOS_PATCH:-/dev/null}"
}
