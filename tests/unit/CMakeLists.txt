# SPDX-License-Identifier: GPL-2.0-only
find_package(GTest REQUIRED)

file(GLOB_RECURSE tool_tests CONFIGURE_DEPENDS *.cpp)
list(FILTER tool_tests EXCLUDE REGEX "/unit/module/")
if(NOT MEMWEIR_TRACE)
    list(FILTER tool_tests EXCLUDE REGEX "/unit/(trace/|app_)")
endif()
add_executable(tool_tests ${tool_tests})
target_compile_options(tool_tests PRIVATE -O0)
target_compile_definitions(tool_tests PRIVATE MEMWEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(tool_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tool_tests PRIVATE memweir_commands module_headers memweir::headers found::fmt
                      GTest::gtest_main)
add_test(NAME tool COMMAND tool_tests --gtest_brief=1)
add_test(NAME completion COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/completion.sh $<TARGET_FILE:memweirctl>)

# The module's pure files, compiled unchanged for the host.
file(GLOB module_tests CONFIGURE_DEPENDS module/*.cpp)
file(GLOB module_sources CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/module/policy/policy.c ${PROJECT_SOURCE_DIR}/module/policy/pool.c)
if(module_tests)
    add_executable(module_tests ${module_tests} ${module_sources})
    target_include_directories(module_tests PRIVATE ${PROJECT_SOURCE_DIR}/module/include
                               ${PROJECT_SOURCE_DIR}/module/policy)
    target_link_libraries(module_tests PRIVATE GTest::gtest_main -pthread)
    add_test(NAME module COMMAND module_tests --gtest_brief=1)
endif()
