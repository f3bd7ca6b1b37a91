# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Source this file to use the lab's functions.

set -euo pipefail
shopt -s inherit_errexit nullglob

LAB=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

for library in "$LAB"/lib/*.sh; do
	# shellcheck source=/dev/null
	. "$library"
done
