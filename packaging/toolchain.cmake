# SPDX-License-Identifier: GPL-2.0-only
# Cross-builds with Debian's compilers: -DTRIPLET=aarch64-linux-gnu.  They bring the C and C++
# libraries.  The others come from multiarch packages, or from those unpacked in -DSYSROOT=DIR.
if(NOT TRIPLET)
    message(FATAL_ERROR "Name the board's architecture, as in -DTRIPLET=aarch64-linux-gnu")
endif()
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TRIPLET SYSROOT)

set(CMAKE_SYSTEM_NAME Linux)
string(REGEX REPLACE "-.*" "" CMAKE_SYSTEM_PROCESSOR "${TRIPLET}")
set(CMAKE_LIBRARY_ARCHITECTURE "${TRIPLET}")
set(CMAKE_C_COMPILER "${TRIPLET}-gcc")
set(CMAKE_CXX_COMPILER "${TRIPLET}-g++")
set(ENV{PKG_CONFIG_LIBDIR} "${SYSROOT}/usr/lib/${TRIPLET}/pkgconfig:${SYSROOT}/usr/share/pkgconfig")

if(SYSROOT)
    set(CMAKE_C_FLAGS_INIT "-isystem ${SYSROOT}/usr/include")
    set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
    set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${SYSROOT}/usr/lib/${TRIPLET}")
    set(CMAKE_FIND_ROOT_PATH "${SYSROOT}")
    set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
    set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
    set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
    set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
    set(ENV{PKG_CONFIG_SYSROOT_DIR} "${SYSROOT}")
endif()

# memweirctl is run once, for its man pages.
find_program(QEMU_USER qemu-${CMAKE_SYSTEM_PROCESSOR})
if(QEMU_USER AND (MEMWEIR_STATIC OR NOT SYSROOT))
    set(CMAKE_CROSSCOMPILING_EMULATOR ${QEMU_USER})
endif()
