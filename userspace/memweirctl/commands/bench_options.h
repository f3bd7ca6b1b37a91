// SPDX-License-Identifier: GPL-2.0-only
// What "tune" and "verify" have in common: their options, and their trials in text and JSON.
#pragma once

#include "memweirctl/command.h"
#include "output/json.h"
#include "tuning/step_bench.h"

namespace memweir::cli {

inline constexpr double default_max_slowdown = 0.1;

inline constexpr std::string_view subject_operands = "-- [COMMAND [ARGUMENT]...]";

inline constexpr Option deadline_option{
    "deadline", "[NAME=]TIME...",
    "how long a step may take: of the threads or deadline scopes called NAME, or else of the "
    "real-time threads; give one for each"};
inline constexpr Option percentile_option{
    "percentile", "PERCENT", "how many of the steps must keep their deadline (default: 100%)"};
inline constexpr Option pid_option{"pid", "PID", "watch this process, in place of COMMAND"};
inline constexpr Option unit_option{"unit", "NAME", "or this systemd unit"};
inline constexpr Option cgroup_option{"cgroup", "PATH", "or this cgroup"};
inline constexpr Option duration_option{
    "duration,d", "TIME", "how long a run lasts (default: until COMMAND ends, or 2s)"};
inline constexpr Option co_runner_cpus_option{
    "cpus,c", "LIST", "where the co-runners run (default: all other online CPUs)"};
inline constexpr Option limit_cgroup_option{
    "limit-cgroup", "PATH...",
    "the co-runners are whatever runs in this cgroup, which is limited in place of CPUs"};
inline constexpr Option beside_option{
    "beside", "COMMAND", "the co-runner is this shell command, which runs until it is killed"};
inline constexpr Option no_hogs_option{"no-hogs", "", "the co-runners are whatever runs already"};
inline constexpr Option patterns_option{
    "patterns", "LIST",
    "the hogs to try, from those of 'load' (default: read,write,random,random-write)"};
inline constexpr Option size_option{"size,s", "SIZE", "each hog's buffer (default: as for 'load')"};
inline constexpr Option runs_option{"runs,n", "N",
                                    "runs in each trial (default: 5, or 1 with deadlines)"};
inline constexpr Option verbose_option{"verbose,v", "", "show COMMAND's output, on standard error"};

// From --deadline and --percentile.  No deadlines if there is no such option.
Targets parse_targets(const Arguments& arguments);
// From the other options above, and --critical-cpus.  The CPUs are empty unless they were given.
BenchPlan parse_bench_plan(const Arguments& arguments, bool with_deadlines);
// Fills in the CPUs that were not given, and checks them.
void place_bench(BenchPlan& plan, const CpuList& default_critical_cpus);
// Starts a command on `default_cpus`, and then takes as critical the CPUs on which the threads
// with deadlines may run.  `plan` is the bench's.
const Survey& survey_and_place(StepBench& steps, BenchPlan& plan, const CpuList& default_cpus);

// Each prints a line of progress for each trial.
Trial run_alone(Bench& bench);
std::vector<Trial> run_contended(Bench& bench, const Trial& alone);
void show_progress(std::string_view condition, const Trial& trial, const Trial& alone);
StepTrial run_alone(StepBench& steps, const BenchPlan& plan, const Targets& targets);
std::vector<StepTrial> run_contended(StepBench& steps, Bench& bench, const Targets& targets);
void show_progress(std::string_view condition, const StepTrial& trial, const Targets& targets);

Json trial_json(const Trial& trial, const Trial& alone);
Json trial_json(const StepTrial& trial, const Targets& targets);
// Begins the object with the subject, the co-runners and any deadlines.
Json plan_json(const BenchPlan& plan, const Targets& targets);

} // namespace memweir::cli
