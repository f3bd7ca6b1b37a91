# SPDX-License-Identifier: GPL-2.0-only
"""Adds the "memweir" commands: source this file in GDB.  See docs/debugging.md."""
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))

from memweir_gdb import commands  # noqa: E402

commands.register()
