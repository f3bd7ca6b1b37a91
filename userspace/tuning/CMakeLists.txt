# SPDX-License-Identifier: GPL-2.0-only
add_library(memweir_tuning STATIC
    bench.cpp calibration.cpp conditions.cpp load.cpp search.cpp traffic.cpp trial.cpp
    verification.cpp verification_page.cpp)
target_link_libraries(memweir_tuning PUBLIC memweir_control memweir_output
                      PRIVATE module_headers memweir::headers found::fmt)
set_source_files_properties(traffic.cpp PROPERTIES COMPILE_OPTIONS -O2)
