# SPDX-License-Identifier: GPL-2.0-only
add_library(memweir_tuning STATIC
    calibration.cpp conditions.cpp event_choice.cpp load.cpp traffic.cpp
    bench.cpp step_bench.cpp step_watcher.cpp deadlines.cpp trial.cpp
    choice.cpp choice_search.cpp search.cpp
    report.cpp step_verification.cpp verification.cpp)
target_link_libraries(memweir_tuning PUBLIC memweir_control memweir_output
                      PRIVATE module_headers memweir::headers found::fmt)
set_source_files_properties(traffic.cpp PROPERTIES COMPILE_OPTIONS -O2)
