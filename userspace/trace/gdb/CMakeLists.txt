# SPDX-License-Identifier: GPL-2.0-only
install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_DATADIR}/memweir/gdb FILES_MATCHING PATTERN *.py
        PATTERN __pycache__ EXCLUDE)
