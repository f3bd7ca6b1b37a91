# SPDX-License-Identifier: GPL-2.0-only
# Userspace and its host tests.  The module is built by Kbuild: see the Makefile.
cmake_minimum_required(VERSION 3.22)
project(memweir VERSION 0.1.0 LANGUAGES C CXX)

option(MEMWEIR_STATIC "Link memweirctl statically" OFF)
option(MEMWEIR_TRACE "Build the trace commands" ON)
option(MEMWEIR_TESTS "Build the unit tests (needs GoogleTest)" OFF)
option(MEMWEIR_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(MEMWEIR_FUZZ "Build tests/fuzz/*.cpp with libFuzzer and sanitizers (needs clang)" OFF)
option(MEMWEIR_WERROR "Treat warnings as errors" ${MEMWEIR_TESTS})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(GNUInstallDirs)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Only the traffic loops need speed, and they ask for it themselves.
if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${MEMWEIR_WERROR}>:-Werror>
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
add_compile_definitions(_FILE_OFFSET_BITS=64 _GLIBCXX_ASSERTIONS)
if(MEMWEIR_SANITIZE OR MEMWEIR_FUZZ)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                        $<IF:$<BOOL:${MEMWEIR_FUZZ}>,-fsanitize=fuzzer-no-link,-O0>)
    add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(userspace)
if(MEMWEIR_TESTS OR MEMWEIR_FUZZ)
    enable_testing()
endif()
if(MEMWEIR_TESTS)
    add_subdirectory(tests/unit)
endif()
if(MEMWEIR_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
