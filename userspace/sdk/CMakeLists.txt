# SPDX-License-Identifier: MIT
# libmemweir-trace, which applications link: see docs/instrumentation.md.
include(CMakePackageConfigHelpers)

set(sources clock.c objects.c start.c text.c writer.c)
add_library(trace_objects OBJECT ${sources})
set_target_properties(trace_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_STANDARD 11
                      C_VISIBILITY_PRESET hidden)
target_compile_definitions(trace_objects PRIVATE _GNU_SOURCE)
target_compile_options(trace_objects PRIVATE -O2)
target_include_directories(trace_objects PRIVATE ${PROJECT_SOURCE_DIR}/userspace/sdk/include)

add_library(trace SHARED $<TARGET_OBJECTS:trace_objects>)
add_library(trace_static STATIC $<TARGET_OBJECTS:trace_objects>)
# Unloading it would lose the rings.
target_link_options(trace PRIVATE -Wl,-z,nodelete)
set_target_properties(trace PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
foreach(library trace trace_static)
    add_library(memweir::${library} ALIAS ${library})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME memweir-trace)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/userspace/sdk/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PUBLIC -pthread INTERFACE -Wl,--build-id)
endforeach()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/memweir)
install(TARGETS trace trace_static EXPORT memweir)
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

# So that whoever builds memweirctl can install.
add_dependencies(memweirctl trace trace_static)
