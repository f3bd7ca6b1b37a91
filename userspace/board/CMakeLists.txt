# SPDX-License-Identifier: GPL-2.0-only
memweir_find(fdt libfdt.h fdt)

add_library(memweir_board STATIC
    doctor/checkup.cpp doctor/cures.cpp doctor/doctor.cpp doctor/irq_lines.cpp
    dt/coverage.cpp dt/edit.cpp dt/interrupts.cpp dt/load.cpp dt/repair.cpp dt/report.cpp
    dt/tree.cpp
    selftest/promises.cpp selftest/report.cpp selftest/selftest.cpp)
target_link_libraries(memweir_board PUBLIC memweir_measure PRIVATE module_headers found::fmt found::fdt)
