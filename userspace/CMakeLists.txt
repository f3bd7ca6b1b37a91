# SPDX-License-Identifier: GPL-2.0-only
# Every folder here is part of the library, but for memweirctl/, which is memweirctl itself.

if(MEMWEIR_STATIC)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

add_library(memweir_deps INTERFACE)
target_include_directories(memweir_deps INTERFACE
    ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/sdk/include)
target_include_directories(memweir_deps SYSTEM INTERFACE ${PROJECT_SOURCE_DIR}/module/include)
target_compile_definitions(memweir_deps INTERFACE TOML_HEADER_ONLY=0 BOOST_ALL_NO_LIB)
target_link_libraries(memweir_deps INTERFACE -pthread)

# Finds a library by one of its names, and says which Debian package has it.
function(memweir_need package header)
    list(GET ARGN 0 name)
    find_path(${name}_INCLUDE ${header})
    if(NOT name STREQUAL package)
        find_library(${name}_LIBRARY NAMES ${ARGN})
        set(library ${${name}_LIBRARY})
    endif()
    if(NOT ${name}_INCLUDE OR library MATCHES NOTFOUND)
        message(FATAL_ERROR "${name} is missing: install ${package}")
    endif()
    target_include_directories(memweir_deps SYSTEM INTERFACE ${${name}_INCLUDE})
    target_link_libraries(memweir_deps INTERFACE ${library})
endfunction()

memweir_need(libboost-program-options1.81-dev boost/json/src.hpp boost_program_options)
memweir_need(libpfm4-dev perfmon/pfmlib.h pfm)
memweir_need(libfdt-dev libfdt.h fdt)
memweir_need(libncurses-dev curses.h ncurses)
memweir_need(libncurses-dev term.h tinfo)
memweir_need(libfmt-dev fmt/core.h libfmt-dev)
memweir_need(libtomlplusplus-dev toml++/toml.h libtomlplusplus-dev)
memweir_need(libprotozero-dev protozero/pbf_writer.hpp libprotozero-dev)
memweir_need(libtracefs-dev tracefs/tracefs.h tracefs)
memweir_need(libtraceevent-dev traceevent/event-parse.h traceevent)
memweir_need(libdw-dev elfutils/libdwfl.h dw)
memweir_need(libelf-dev gelf.h elf)
if(MEMWEIR_STATIC)
    memweir_need(zlib1g-dev zlib.h z)
    memweir_need(liblzma-dev lzma.h lzma)
    memweir_need(libbz2-dev bzlib.h bz2)
endif()

# Debian has no static fmt or toml++.  Their compiled parts, and Boost.JSON's, come from their
# headers, once each, which also keeps our own files quick to compile.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/fmt.cpp CONTENT [[
#include <fmt/format-inl.h>
template auto fmt::detail::thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl(locale_ref) -> char;
#if FMT_VERSION >= 100000
template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#endif
]])
file(CONFIGURE OUTPUT ${generated}/json.cpp CONTENT "#include <boost/json/src.hpp>\n")
# toml++ 3.3 asserts, or with NDEBUG assumes, that "[" is followed by a key.  Without either it
# reports the mistake like any other.
file(CONFIGURE OUTPUT ${generated}/toml.cpp CONTENT [[
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
]])
target_compile_definitions(memweir_deps INTERFACE TOML_ENABLE_FORMATTERS=0)
foreach(name fmt json toml)
    add_library(memweir_lib${name} STATIC EXCLUDE_FROM_ALL ${generated}/${name}.cpp)
    target_link_libraries(memweir_lib${name} PRIVATE memweir_deps)
    target_compile_options(memweir_lib${name} PRIVATE -w -O0 -ffunction-sections)
    set_target_properties(memweir_lib${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER library_sources EXCLUDE REGEX "/userspace/memweirctl/")
add_library(memweir STATIC ${library_sources})
target_link_libraries(memweir PUBLIC memweir_libfmt memweir_libjson memweir_libtoml memweir_deps)
set_source_files_properties(tuning/traffic.cpp PROPERTIES COMPILE_OPTIONS -O2)
# tracefs.h includes <event-parse.h>.
set_source_files_properties(trace/record/instance.cpp PROPERTIES
                            COMPILE_OPTIONS -isystem${traceevent_INCLUDE}/traceevent)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS memweirctl/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/(main|generate).cpp$")
add_library(memweir_cli STATIC ${cli_sources})
target_link_libraries(memweir_cli PUBLIC memweir)
set_source_files_properties(memweirctl/commands.cpp PROPERTIES
                            COMPILE_DEFINITIONS MEMWEIR_VERSION="${PROJECT_VERSION}")

add_executable(memweirctl memweirctl/main.cpp)
target_link_libraries(memweirctl PRIVATE memweir_cli)
target_link_options(memweirctl PRIVATE -Wl,--gc-sections $<$<BOOL:${MEMWEIR_STATIC}>:-static>)
set_target_properties(memweirctl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS memweirctl)
# uapi.h is a link to the module's copy.
install(DIRECTORY sdk/include/memweir TYPE INCLUDE PATTERN uapi.h EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/module/include/uapi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/memweir)
install(DIRECTORY memweirctl/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man8 FILES_MATCHING PATTERN *.8)
install(FILES memweirctl/man/memweir.toml.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES memweirctl/memweirctl.bash RENAME memweirctl
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

add_executable(generate_manual EXCLUDE_FROM_ALL memweirctl/man/generate.cpp)
target_link_libraries(generate_manual PRIVATE memweir_cli)
add_custom_target(manual COMMAND generate_manual WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/memweirctl/man)
