# SPDX-License-Identifier: GPL-2.0-only
add_library(memweir_output STATIC cell.cpp html.cpp json.cpp sheet.cpp)
target_link_libraries(memweir_output PUBLIC memweir_base PRIVATE found::fmt)
