# SPDX-License-Identifier: GPL-2.0-only
add_library(memweir_tuning STATIC
    bench.cpp step_bench.cpp step_watcher.cpp deadlines.cpp trial.cpp
    choice.cpp choice_search.cpp search.cpp
    report.cpp step_verification.cpp verification.cpp)
target_link_libraries(memweir_tuning PUBLIC memweir_measure memweir_output
                      PRIVATE module_headers memweir::headers found::fmt)
