# SPDX-License-Identifier: MIT
# In a project of your own, begin with find_package(memweir).
add_executable(control-loop control-loop.c)
target_compile_options(control-loop PRIVATE -O2 -g)
target_link_libraries(control-loop PRIVATE memweir::trace_static)

target_link_options(control-loop PRIVATE $<$<BOOL:${MEMWEIR_STATIC}>:-static>)
set_target_properties(control-loop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(memweirctl control-loop)
