#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The smallest budgets do not keep the administrator out.
# lab: --exact --cpus 2
# kernels: arm64-6.1 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/lockout.sh
. /lib/lockout.sh

check_clear "memweirctl clear" 2000 "" irq_hold_us=1000
