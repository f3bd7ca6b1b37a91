# SPDX-License-Identifier: GPL-2.0-only
# NAME.cpp becomes the target fuzz_NAME; "fuzzers" builds them all.  ctest runs each for
# MEMWEIR_FUZZ_SECONDS, starting from corpus/NAME/ if there is one.
set(MEMWEIR_FUZZ_SECONDS 8 CACHE STRING "How long ctest runs each fuzzer")
set(userspace ${PROJECT_SOURCE_DIR}/userspace)

find_package(PkgConfig REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)

add_custom_target(fuzzers)
file(GLOB fuzzers CONFIGURE_DEPENDS *.cpp)

foreach(source ${fuzzers})
    get_filename_component(name ${source} NAME_WE)
    # Instrumented code is slow to compile.  Take base/, and of the rest only the files that the
    # fuzzer names in a line "// Sources: board/dt/*.cpp ...".
    file(STRINGS ${source} patterns REGEX "^// Sources: ")
    string(REGEX MATCHALL "[^ ;]+\\.cpp" patterns "${patterns}")
    list(TRANSFORM patterns PREPEND ${userspace}/)
    set(extra "")
    if(patterns)
        file(GLOB extra CONFIGURE_DEPENDS ${patterns})
    endif()

    add_executable(fuzz_${name} ${source} ${extra})
    target_link_libraries(fuzz_${name} PRIVATE memweir_base module_headers memweir::headers found::fmt
                          found::fdt PkgConfig::libelf PkgConfig::traceevent
                          $<$<STREQUAL:${name},config>:memweir_toml> step_policy)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})

    set(found ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
    file(MAKE_DIRECTORY ${found})
    file(GLOB seeds ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
    add_test(NAME fuzz_${name}
             COMMAND fuzz_${name} -seed=1 -max_total_time=${MEMWEIR_FUZZ_SECONDS} ${found} ${seeds})
    set_tests_properties(fuzz_${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=malloc_context_size=2)
endforeach()
