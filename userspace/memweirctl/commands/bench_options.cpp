// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/bench_options.h"

#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/unit.h"
#include "measure/calibration.h"
#include "measure/climate.h"
#include "memweirctl/commands/shared.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>

namespace memweir::cli {
namespace {

std::vector<CoRunner> parse_patterns(std::string_view text)
{
    std::vector<CoRunner> hogs;
    for (const std::string_view name : split(text, ',')) {
        const CoRunner hog = parse_pattern(name);
        if (std::ranges::count(hogs, hog) == 0) {
            hogs.push_back(hog);
        }
    }
    return hogs;
}

double parse_percentile(std::string_view text)
{
    const bool bare = trim(text).find('%') == std::string_view::npos;
    const double fraction = parse_percent(std::string(text) + (bare ? "%" : ""));
    if (fraction < 0.5 || fraction > 1) {
        throw UsageError(quote(text) + " is out of range", "give 50% to 100%, such as 99.9%");
    }
    return fraction;
}

void parse_subject(BenchPlan& plan, const Arguments& arguments, bool with_deadlines)
{
    arguments.at_most_one_of({"pid", "unit", "cgroup"});
    plan.command = arguments.operands();
    const bool running = arguments.has("pid") || arguments.has("unit") || arguments.has("cgroup");
    if (running == !plan.command.empty()) {
        throw UsageError(running ? "there are two subjects" : "it needs -- COMMAND [ARGUMENT]...",
                         "give a command after --, or one of --pid, --unit and --cgroup");
    }
    for (const char* option : {"pid", "unit", "cgroup", "duration", "percentile"}) {
        if (!with_deadlines && arguments.has(option)) {
            throw UsageError(fmt::format("--{} is for deadlines", option), "give a --deadline");
        }
    }
    plan.duration = arguments.get("duration", above_zero<parse_duration>);
    plan.pid = static_cast<int>(
        arguments.get("pid", [](std::string_view text) { return parse_count(text, 1, INT32_MAX); })
            .value_or(0));
    plan.group =
        arguments.has("unit")
            ? arguments.get("unit", cgroup_of_unit)
            : arguments.get("cgroup", [](std::string_view text) { return cgroup_named(text); });
}

void parse_co_runners(BenchPlan& plan, const Arguments& arguments)
{
    arguments.at_most_one_of({"patterns", "beside", "no-hogs"});
    if (arguments.has("limit-cgroup") && arguments.has("patterns")) {
        throw UsageError("the built-in hogs cannot join a cgroup",
                         "give --beside 'memweirctl load --cpus LIST --duration forever'");
    }
    plan.limited_groups =
        arguments.all("limit-cgroup", [](std::string_view text) { return cgroup_named(text); });
    for (const Group& group : plan.limited_groups) {
        if (!exists(cgroup_folder(group))) {
            throw Error("there is no cgroup " + quote(group.path),
                        "start the work that is to be limited, or make the cgroup for --beside");
        }
        const auto subject =
            plan.group ? plan.group : cgroup_of(plan.pid != 0 ? plan.pid : getpid());
        if (subject && group.holds(*subject)) {
            throw Error(fmt::format("the subject is in {} too", quote(group.path)),
                        "limit a cgroup that holds only the other work");
        }
    }
    plan.beside = arguments.text("beside").value_or("");
    if (arguments.has("beside")) {
        plan.co_runners = {CoRunner(CoRunner::Kind::beside)};
    } else if (arguments.has("no-hogs") || !plan.limited_groups.empty()) {
        plan.co_runners = {CoRunner(CoRunner::Kind::running)};
    } else {
        plan.co_runners = arguments.get("patterns", parse_patterns)
                              .value_or(std::vector<CoRunner>(std::begin(saturating_patterns),
                                                              std::end(saturating_patterns)));
    }
    plan.size = arguments.get("size", above_zero<parse_size>);
}

void announce(const BenchPlan& plan)
{
    if (const Climate conditions = read_climate(online_cpus()); conditions.frequency_varies()) {
        warn(conditions.text() + ": co-runners may change the clock; 'performance' keeps it still");
    }
    remark(fmt::format("timing {} on {}, {} run{} a line, beside {}", quote(plan.subject()),
                       name_cpus(plan.critical_cpus), plan.runs, plan.runs == 1 ? "" : "s",
                       printable(plan.company())));
}

void warn_if_idle(const BenchPlan& plan, Rate rate)
{
    if (plan.co_runners.front().kind != CoRunner::Kind::hogs && rate < 10 * MiB) {
        warn(fmt::format("the co-runners move only {}, so the result says little",
                         format_rate(rate)));
    }
}

std::string exit_note(int status)
{
    return status == 0 ? "" : fmt::format(", exit status {}", status);
}

} // namespace

Targets parse_targets(const Arguments& arguments)
{
    arguments.at_most_one_of({"deadline", "max-slowdown"});
    Targets targets{arguments.all("deadline", parse_deadline),
                    arguments.get("percentile", parse_percentile).value_or(1)};
    for (const Deadline& deadline : targets.deadlines) {
        if (std::ranges::count(targets.deadlines, deadline.name, &Deadline::name) > 1) {
            throw UsageError("there are two deadlines for " + quote(name_of(deadline)),
                             "give each thread or scope its own, as NAME=TIME");
        }
    }
    return targets;
}

BenchPlan parse_bench_plan(const Arguments& arguments, bool with_deadlines)
{
    BenchPlan plan;
    plan.critical_cpus = arguments.get("critical-cpus", parse_cpu_list).value_or(CpuList());
    plan.co_runner_cpus = chosen_cpus(arguments).value_or(CpuList());
    // A mean needs two runs to have an error.
    const auto parse_runs = [&](std::string_view text) {
        return static_cast<unsigned>(parse_count(text, with_deadlines ? 1 : 2, 1000));
    };
    plan.runs = arguments.get("runs", parse_runs).value_or(with_deadlines ? 1 : plan.runs);
    plan.show_output = arguments.has("verbose");
    parse_subject(plan, arguments, with_deadlines);
    parse_co_runners(plan, arguments);
    return plan;
}

void place_bench(BenchPlan& plan, const CpuList& default_critical_cpus)
{
    // A cgroup is limited wherever it runs.
    const bool apart = plan.limited_groups.empty();
    if (plan.critical_cpus.empty()) {
        plan.critical_cpus =
            without(default_critical_cpus, apart ? plan.co_runner_cpus : CpuList());
    }
    if (plan.co_runner_cpus.empty()) {
        plan.co_runner_cpus = without(online_cpus(), plan.critical_cpus);
    }
    if (plan.critical_cpus.empty() ||
        (apart && (plan.co_runner_cpus.empty() ||
                   without(plan.co_runner_cpus, plan.critical_cpus) != plan.co_runner_cpus))) {
        throw UsageError("the command and its co-runners need separate CPUs, at least one each",
                         fmt::format("divide {} with --critical-cpus and --cpus, or give "
                                     "--limit-cgroup",
                                     name_cpus(online_cpus())));
    }
}

const Survey& survey_and_place(StepBench& steps, BenchPlan& plan, const CpuList& default_cpus)
{
    const BenchPlan given = plan;
    if (!plan.command.empty()) {
        place_bench(plan, default_cpus);
    }
    const Survey& survey = steps.survey();
    plan = given;
    place_bench(plan, survey.cpus);
    if (const CpuList outside = without(survey.cpus, plan.critical_cpus);
        !outside.empty() && plan.limited_groups.empty()) {
        warn(fmt::format("a thread with a deadline may also run on {}, among the co-runners",
                         name_cpus(outside)));
    }
    return survey;
}

void show_progress(std::string_view condition, const Trial& trial, const Trial& alone)
{
    const Slowdown slowed = slowdown(trial, alone);
    std::string line = fmt::format(
        "  {:19} {:14}{:>10}", condition, trial.co_runner ? name_of(*trial.co_runner) : "",
        format_duration(static_cast<Nanoseconds>(trial.mean() * second)));
    if (trial.co_runner) {
        line += fmt::format("{:+9.1f}%, noise {:.1f}%", 100 * slowed.mean, 100 * slowed.margin);
    }
    std::fputs((line + exit_note(trial.exit_status) + '\n').c_str(), stderr);
}

void show_progress(std::string_view condition, const StepTrial& trial, const Targets& targets)
{
    std::vector<std::string> figures;
    for (std::size_t i = 0; i < trial.steps.size(); i++) {
        figures.push_back(fmt::format("{} of {}", format_duration(targets.figure(trial, i)),
                                      trial.steps[i].lengths.size()));
    }
    std::fputs(fmt::format("  {:39} {:13}{} {}{}{}\n", condition,
                           trial.co_runner ? name_of(*trial.co_runner) : "", targets.figure_name(),
                           join(figures, ", "), trial.cut_short ? ", cut short" : "",
                           exit_note(trial.exit_status))
                   .c_str(),
               stderr);
}

Trial run_alone(Bench& bench)
{
    announce(bench.plan());
    Trial alone = bench.alone();
    show_progress("alone", alone, alone);
    return alone;
}

StepTrial run_alone(StepBench& steps, const BenchPlan& plan, const Targets& targets)
{
    announce(plan);
    StepTrial alone = steps.alone();
    show_progress("alone", alone, targets);
    return alone;
}

std::vector<Trial> run_contended(Bench& bench, const Trial& alone)
{
    std::vector<Trial> trials;
    for (const CoRunner& co_runner : bench.plan().co_runners) {
        trials.push_back(bench.timed(co_runner, bench.no_regulation()));
        show_progress("no limit", trials.back(), alone);
        warn_if_idle(bench.plan(), trials.back().co_runner_rate);
    }
    return trials;
}

std::vector<StepTrial> run_contended(StepBench& steps, Bench& bench, const Targets& targets)
{
    std::vector<StepTrial> trials;
    for (const CoRunner& co_runner : bench.plan().co_runners) {
        trials.push_back(steps.run(co_runner, bench.no_regulation()));
        show_progress("no limit", trials.back(), targets);
        warn_if_idle(bench.plan(), trials.back().co_runner_rate);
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
            .set("co_runner_bytes_per_second", trial.co_runner_rate)
            .set("exit_status", trial.exit_status);
    }
    return json;
}

Json trial_json(const StepTrial& trial, const Targets& targets)
{
    Json list = Json::array();
    for (std::size_t i = 0; i < trial.steps.size(); i++) {
        const StepTimes& steps = trial.steps[i];
        list.push(Json::object()
                      .set("name", targets.deadlines[i].name)
                      .set("steps", steps.lengths.size())
                      .set("missed", steps.longer_than(targets.deadlines[i].time))
                      .set("median_ns", steps.quantile(0.5))
                      .set("percentile_ns", targets.figure(trial, i))
                      .set("worst_ns", steps.quantile(1))
                      .set("phase_gap", steps.phase_gap(trial.period_us)));
    }
    Json json = Json::object();
    json.set("targets", list)
        .set("period_us", trial.period_us)
        .set("exit_status", trial.exit_status);
    if (trial.co_runner) {
        json.set("pattern", name_of(*trial.co_runner))
            .set("co_runner_bytes_per_second", trial.co_runner_rate)
            .set("cut_short", trial.cut_short);
    }
    return json;
}

Json plan_json(const BenchPlan& plan, const Targets& targets)
{
    Json groups = Json::array();
    for (const Group& group : plan.limited_groups) {
        groups.push(group.path);
    }
    Json json = Json::object();
    json.set("subject", plan.subject())
        .set("command", plan.command)
        .set("critical_cpus", plan.critical_cpus)
        .set("cpus", plan.co_runner_cpus)
        .set("cgroups", groups);
    if (!targets.deadlines.empty()) {
        Json list = Json::array();
        for (const Deadline& deadline : targets.deadlines) {
            list.push(Json::object().set("name", deadline.name).set("deadline_ns", deadline.time));
        }
        json.set("deadlines", list).set("percentile", targets.percentile);
    }
    return json;
}

} // namespace memweir::cli
