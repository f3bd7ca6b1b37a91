# SPDX-License-Identifier: GPL-2.0-only
# One library a folder.  A folder includes only what it links.
find_package(PkgConfig REQUIRED)
if(MEMWEIR_STATIC)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
    set(PKG_CONFIG_ARGN --static)
    set(Boost_USE_STATIC_LIBS ON)
endif()

# memweir_find(NAME HEADER [LIBRARY]): the target found::NAME, for what has no pkg-config file.
function(memweir_find name header)
    add_library(found::${name} INTERFACE IMPORTED GLOBAL)
    find_path(${name}_INCLUDE_DIR ${header} HINTS ${${name}_INCLUDE_DIRS} REQUIRED)
    target_include_directories(found::${name} INTERFACE ${${name}_INCLUDE_DIR})
    if(ARGN)
        find_library(${name}_LIBRARY ${ARGN} REQUIRED)
        target_link_libraries(found::${name} INTERFACE ${${name}_LIBRARY})
    endif()
endfunction()

pkg_check_modules(fmt REQUIRED fmt>=8)
memweir_find(fmt fmt/format.h)
find_library(fmt_LIBRARY fmt HINTS ${fmt_LIBRARY_DIRS})
# Debian has no libfmt.a.  The headers alone do, but take five times as long to compile.
if(fmt_LIBRARY)
    target_link_libraries(found::fmt INTERFACE ${fmt_LIBRARY})
else()
    target_compile_definitions(found::fmt INTERFACE FMT_HEADER_ONLY)
endif()

add_library(module_headers INTERFACE)
target_include_directories(module_headers SYSTEM INTERFACE ${PROJECT_SOURCE_DIR}/module/include)

foreach(folder sdk base output perf steps control measure tuning board)
    add_subdirectory(${folder})
endforeach()
if(MEMWEIR_TRACE)
    add_subdirectory(trace)
endif()
add_subdirectory(memweirctl)
