# SPDX-License-Identifier: GPL-2.0-only
add_library(memweir_steps STATIC chains.cpp finder.cpp habit.cpp wakes.cpp)
target_link_libraries(memweir_steps PUBLIC memweir_perf)
