// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/bench_options.h"

#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"
#include "memweirctl/commands/shared.h"
#include "tuning/calibration.h"
#include "tuning/conditions.h"

#include <algorithm>
#include <cstdio>

namespace memweir::cli {
namespace {

std::vector<Pattern> parse_patterns(std::string_view text)
{
    std::vector<Pattern> patterns;
    for (const std::string_view name : split(text, ',')) {
        const Pattern pattern = parse_pattern(name);
        if (std::ranges::count(patterns, pattern) == 0) {
            patterns.push_back(pattern);
        }
    }
    return patterns;
}

unsigned parse_runs(std::string_view text)
{
    return static_cast<unsigned>(parse_count(text, 2, 1000));
}

} // namespace

BenchPlan parse_bench_plan(const Arguments& arguments)
{
    BenchPlan plan;
    plan.command = arguments.operands();
    plan.critical_cpus = arguments.get("critical-cpus", parse_cpu_list).value_or(CpuList());
    plan.co_runner_cpus = chosen_cpus(arguments).value_or(CpuList());
    plan.patterns =
        arguments.get("patterns", parse_patterns)
            .value_or(std::vector(std::begin(saturating_patterns), std::end(saturating_patterns)));
    plan.size = arguments.get("size", above_zero<parse_size>);
    plan.runs = arguments.get("runs", parse_runs).value_or(plan.runs);
    plan.show_output = arguments.has("verbose");
    return plan;
}

void place_bench(BenchPlan& plan, const CpuList& default_critical_cpus)
{
    if (plan.critical_cpus.empty()) {
        plan.critical_cpus = without(default_critical_cpus, plan.co_runner_cpus);
    }
    if (plan.co_runner_cpus.empty()) {
        plan.co_runner_cpus = without(online_cpus(), plan.critical_cpus);
    }
    if (plan.critical_cpus.empty() || plan.co_runner_cpus.empty() ||
        without(plan.co_runner_cpus, plan.critical_cpus) != plan.co_runner_cpus) {
        throw UsageError(
            "the command and its co-runners need separate CPUs, at least one each",
            fmt::format("divide {} with --critical-cpus and --cpus", name_cpus(online_cpus())));
    }
}

void show_progress(std::string_view condition, const Trial& trial, const Trial& alone)
{
    const Slowdown slowed = slowdown(trial, alone);
    std::string line = fmt::format(
        "  {:20}{:14}{:>10}", condition, trial.co_runner ? name_of(*trial.co_runner) : "",
        format_duration(static_cast<Nanoseconds>(trial.mean() * second)));
    if (trial.co_runner) {
        line += fmt::format("{:+9.1f}%, noise {:.1f}%", 100 * slowed.mean, 100 * slowed.margin);
    }
    std::fputs((line + '\n').c_str(), stderr);
}

Trial run_alone(Bench& bench, const BenchPlan& plan)
{
    if (const Conditions conditions = read_conditions(online_cpus());
        conditions.frequency_varies()) {
        warn(conditions.text() + ": co-runners may change the clock; 'performance' keeps it still");
    }
    remark(fmt::format("timing {} on {}, {} runs a line, with co-runners on {}",
                       quote(join(plan.command, " ")), name_cpus(plan.critical_cpus), plan.runs,
                       name_cpus(plan.co_runner_cpus)));
    Trial alone = bench.alone();
    show_progress("alone", alone, alone);
    return alone;
}

std::vector<Trial> run_contended(Bench& bench, const BenchPlan& plan, const Trial& alone)
{
    std::vector<Trial> trials;
    for (const Pattern pattern : plan.patterns) {
        trials.push_back(bench.contended(pattern));
        show_progress("no limit", trials.back(), alone);
    }
    return trials;
}

Json trial_json(const Trial& trial, const Trial& alone)
{
    Json json = Json::object();
    json.set("seconds", trial.seconds).set("mean_seconds", trial.mean());
    if (trial.co_runner) {
        const Slowdown slowed = slowdown(trial, alone);
        json.set("pattern", name_of(*trial.co_runner))
            .set("slowdown", slowed.mean)
            .set("noise", slowed.margin)
            .set("co_runner_bytes_per_second", trial.co_runner_rate);
    }
    return json;
}

} // namespace memweir::cli
