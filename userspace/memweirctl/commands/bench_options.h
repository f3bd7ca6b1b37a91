// SPDX-License-Identifier: GPL-2.0-only
// What "tune" and "verify" have in common.
#pragma once

#include "memweirctl/command.h"
#include "output/json.h"
#include "tuning/bench.h"

namespace memweir::cli {

inline constexpr double default_max_slowdown = 0.1;

inline constexpr Option co_runner_cpus_option{
    "cpus,c", "LIST", "where the co-runners run (default: all other online CPUs)"};
inline constexpr Option patterns_option{
    "patterns", "LIST",
    "the co-runners to try, from those of 'load' (default: read,write,random,random-write)"};
inline constexpr Option size_option{"size,s", "SIZE",
                                    "each co-runner's buffer (default: as for 'load')"};
inline constexpr Option runs_option{"runs,n", "N", "runs of COMMAND in each trial (default: 5)"};
inline constexpr Option verbose_option{"verbose,v", "", "show COMMAND's output, on standard error"};

// From the options above, and --critical-cpus.  The CPUs are empty unless they were given.
BenchPlan parse_bench_plan(const Arguments& arguments);
// Fills in the CPUs that were not given, and checks them.
void place_bench(BenchPlan& plan, const CpuList& default_critical_cpus);

// Each prints a line of progress for each trial.
Trial run_alone(Bench& bench, const BenchPlan& plan);
std::vector<Trial> run_contended(Bench& bench, const BenchPlan& plan, const Trial& alone);
void show_progress(std::string_view condition, const Trial& trial, const Trial& alone);

Json trial_json(const Trial& trial, const Trial& alone);

} // namespace memweir::cli
