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
set_source_files_properties(config_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            MEMWEIR_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_include_directories(tool_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tool_tests PRIVATE memweir_commands module_headers memweir::headers found::fmt
                      GTest::gtest_main)
add_test(NAME tool COMMAND tool_tests --gtest_brief=1)
add_test(NAME completion COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/completion.sh $<TARGET_FILE:memweirctl>)
if(MEMWEIR_TRACE)
    add_test(NAME golden COMMAND ${PROJECT_SOURCE_DIR}/tests/golden/host.sh $<TARGET_FILE:memweirctl>)
endif()

# The module's pure files, compiled unchanged for the host.
add_executable(module_tests module/change_test.cpp module/judge_test.cpp module/policy_test.cpp
               module/pool_test.cpp module/stint_test.cpp)
foreach(name bucket judge ledger policy pool stint)
    target_sources(module_tests PRIVATE ${PROJECT_SOURCE_DIR}/module/policy/${name}.c)
endforeach()
target_include_directories(module_tests PRIVATE ${PROJECT_SOURCE_DIR}/module/include
                           ${PROJECT_SOURCE_DIR}/module/policy)
target_link_libraries(module_tests PRIVATE GTest::gtest_main -pthread)
add_test(NAME module COMMAND module_tests --gtest_brief=1)
