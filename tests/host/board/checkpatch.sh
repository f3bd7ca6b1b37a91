#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The patches are in the kernel's style, and the mainline one fits real trees.
set -euo pipefail

# shellcheck source=tests/host/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/host/board/dtbs.sh
. "$ROOT/tests/host/board/dtbs.sh"
provide_dts
provide_kernel_source 6.1

# FILE_PATH_CHANGES asks about MAINTAINERS whenever a patch adds a file.
for patch in "$ROOT"/board-patches/*/*.patch; do
	expect 0 '0 errors, 0 warnings, 0 checks' env -C "$WORK" perl "$KERNEL_SOURCE/scripts/checkpatch.pl" \
		--strict --no-tree --ignore FILE_PATH_CHANGES "$patch"
done
for tree in "$KERNEL_SOURCE" "$DTS_CACHE"; do
	expect 0 'would patch' "$ROOT/board-patches/apply" --dry-run "$tree"
done
passed
