# SPDX-License-Identifier: GPL-2.0-only
CONFIG_I440FX=y
