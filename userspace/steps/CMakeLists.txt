# SPDX-License-Identifier: GPL-2.0-only
# The module's own files, compiled unchanged.
set(policy ${PROJECT_SOURCE_DIR}/module/policy)
add_library(step_policy STATIC ${policy}/chains.c ${policy}/finder.c ${policy}/habit.c
            ${policy}/wakes.c)
target_include_directories(step_policy SYSTEM INTERFACE ${PROJECT_SOURCE_DIR}/module)
target_link_libraries(step_policy PUBLIC module_headers)

add_library(memweir_steps STATIC finder.cpp scopes.cpp wakes.cpp)
target_link_libraries(memweir_steps PUBLIC memweir_perf step_policy)
