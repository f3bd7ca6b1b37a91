# SPDX-License-Identifier: MIT
# All that an application links.  It also builds alone, with only a C compiler.
cmake_minimum_required(VERSION 3.20)
project(memweir-sdk VERSION 0.1.0 LANGUAGES C)
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(headers INTERFACE)
add_library(memweir::headers ALIAS headers)
target_include_directories(headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(DIRECTORY include/memweir TYPE INCLUDE PATTERN uapi.h EXCLUDE)
file(REAL_PATH include/memweir/uapi.h uapi) # a link to the module's copy
install(FILES ${uapi} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/memweir)

add_library(trace_objects OBJECT clock.c objects.c protect.c start.c state.c text.c writer.c)
set_target_properties(trace_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_STANDARD 11
                      C_VISIBILITY_PRESET hidden)
target_compile_definitions(trace_objects PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_compile_options(trace_objects PRIVATE -O2)
target_link_libraries(trace_objects PRIVATE headers)

add_library(trace SHARED $<TARGET_OBJECTS:trace_objects>)
add_library(trace_static STATIC $<TARGET_OBJECTS:trace_objects>)
# Unloading it would lose the rings.
target_link_options(trace PRIVATE -Wl,-z,nodelete)
set_target_properties(trace PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
foreach(library trace trace_static)
    add_library(memweir::${library} ALIAS ${library})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME memweir-trace)
    target_link_libraries(${library} PUBLIC headers -pthread INTERFACE -Wl,--build-id)
endforeach()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/memweir)
install(TARGETS headers trace trace_static EXPORT memweir)
install(EXPORT memweir NAMESPACE memweir:: FILE memweir-config.cmake DESTINATION ${package})
write_basic_package_version_file(memweir-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/memweir-config-version.cmake DESTINATION ${package})

# Relative to the file itself, because "cmake --install --prefix" comes after this.
file(RELATIVE_PATH up ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT memweir-trace.pc @ONLY CONTENT [[
Name: memweir-trace
Description: Scopes, counters and binary logs for memweirctl trace
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/@up@
Libs: -L${pcfiledir}/.. -lmemweir-trace -Wl,--build-id
Libs.private: -pthread
]])
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/memweir-trace.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# In a project of your own, begin with find_package(memweir).
add_executable(control-loop examples/control-loop.c)
target_compile_options(control-loop PRIVATE -O2 -g)
target_link_libraries(control-loop PRIVATE memweir::trace_static $<$<BOOL:${MEMWEIR_STATIC}>:-static>)
set_target_properties(control-loop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
