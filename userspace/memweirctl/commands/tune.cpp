// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "control/advice.h"
#include "control/configuration.h"
#include "control/module.h"
#include "memweirctl/commands/bench_options.h"
#include "memweirctl/commands/shared.h"
#include "tuning/search.h"

namespace memweir::cli {
namespace {

using Outcome = SearchResult::Outcome;

constexpr Option options[] = {
    {"critical-cpus", "LIST", "where COMMAND runs, with no limit (default: 0)"},
    {"max-slowdown", "PERCENT", "how much longer than alone it may take (default: 10%)"},
    {"output,o", "FILE", "where the configuration goes (default: memweir.toml)"},
    co_runner_cpus_option,
    patterns_option,
    size_option,
    runs_option,
    verbose_option,
    json_option,
};

// One limit for each direction that a co-runner's CPU can count.
Settings limited_to(Rate limit, const Settings& found, const BenchPlan& plan)
{
    Settings settings;
    // Sharing would let the co-runners past any limit, as the critical CPUs have none.
    settings.put(knob("sharing"), {}, "none");
    for (const Direction& direction : directions()) {
        settings.put_limit(direction.limit, plan.critical_cpus, unlimited);
        for (const unsigned cpu : plan.co_runner_cpus) {
            const bool counted = found.value(direction.event, cpu) != "none";
            settings.put_limit(direction.limit, {cpu}, counted ? limit : unlimited);
        }
    }
    return settings;
}

Rate lowest_for(const Settings& found, const CpuList& cpus)
{
    Rate lowest = 0;
    for (const unsigned cpu : cpus) {
        if (found.value(knob("read_event"), cpu) == "none") {
            throw Error(fmt::format("CPU {} has no read event, so it cannot be limited", cpu),
                        "choose one with 'memweirctl set --read-event'");
        }
        for (const Direction& direction : directions()) {
            lowest = std::max(lowest, lowest_limit(found.number(knob("period")),
                                                   found.number(direction.bytes_per_event, cpu)));
        }
    }
    return lowest;
}

std::string conclusion(const SearchProblem& problem, const SearchResult& result,
                       const BenchPlan& plan)
{
    const Slowdown slowed = slowdown(result.worst, problem.alone);
    const std::string figure =
        fmt::format("{} (noise {}, target {})", format_percent(slowed.mean),
                    format_percent(slowed.margin), format_percent(problem.target, 6));
    switch (result.outcome) {
    case Outcome::found:
        return fmt::format("A limit of {} on {} brings the worst slowdown from {} to {}.",
                           format_rate(result.limit), name_cpus(plan.co_runner_cpus),
                           format_percent(slowdown(slowest(problem.contended), problem.alone).mean),
                           figure);
    case Outcome::not_needed:
        return fmt::format("No limit is needed: the worst slowdown is {}.", figure);
    case Outcome::too_noisy:
        return fmt::format(
            "No limit can be shown to meet the target: at the lowest, {}, the "
            "slowdown is {}. Use more --runs, a longer command or a quieter machine.",
            format_rate(result.limit), figure);
    case Outcome::impossible:
        break;
    }
    return fmt::format("No limit can meet the target: at the lowest, {}, the slowdown is still {}. "
                       "Look for another cause, such as a shared cache, SMT, heat, or traffic that "
                       "'memweirctl calibrate' reports as missed.",
                       format_rate(result.limit), figure);
}

int run(const Arguments& arguments)
{
    constexpr const char* outcomes[] = {"found", "not_needed", "too_noisy", "impossible"};
    BenchPlan plan = parse_bench_plan(arguments);
    SearchProblem problem;
    problem.target =
        arguments.get("max-slowdown", above_zero<parse_percent>).value_or(default_max_slowdown);
    const std::string path = arguments.text("output").value_or("memweir.toml");
    place_bench(plan, {0});
    check_replaceable(path);

    catch_interrupts();
    Module module;
    Settings settings = read_settings(module);
    Bench bench(module, plan);
    problem.lowest = lowest_for(settings, plan.co_runner_cpus);
    problem.co_runners = plan.co_runner_cpus.size();
    bench.try_settings(limited_to(GiB + problem.lowest, settings, plan));
    problem.alone = run_alone(bench, plan);
    problem.contended = run_contended(bench, plan, problem.alone);
    problem.measure = [&](Pattern pattern, Rate limit) {
        Trial trial = bench.regulated(pattern, limited_to(limit, settings, plan));
        show_progress("limit " + format_rate(limit), trial, problem.alone);
        return trial;
    };
    const SearchResult result = search_limit(problem);
    bench.finish();

    const bool met = result.outcome == Outcome::found || result.outcome == Outcome::not_needed;
    std::string text = wrap(conclusion(problem, result, plan), 0);
    std::exception_ptr unwritten;
    if (met) {
        const Findings findings{findings_in(path).bandwidth, plan.critical_cpus, problem.target};
        settings.merge(limited_to(result.limit, settings, plan));
        for (const std::string& warning : advise(settings, findings.bandwidth)) {
            warn(warning);
        }
        const std::string configuration = format_configuration(settings, findings);
        try {
            replace_file(path, configuration);
            text += fmt::format("Wrote {0}; 'memweirctl apply {0}' puts it in force.\n",
                                printable(path));
        } catch (const Error&) {
            unwritten = std::current_exception();
            text += '\n' + configuration;
        }
    }
    print(!arguments.has("json")
              ? text
              : Json::object()
                    .set("outcome", outcomes[static_cast<int>(result.outcome)])
                    .set("limit", limit_json(result.limit))
                    .set("cpus", plan.co_runner_cpus)
                    .set("max_slowdown", problem.target)
                    .set("file", met && !unwritten ? Json(path) : Json())
                    .set("alone", trial_json(problem.alone, problem.alone))
                    .set("contended", trial_json(slowest(problem.contended), problem.alone))
                    .set("regulated", trial_json(result.worst, problem.alone))
                    .pretty());
    if (unwritten) {
        std::rethrow_exception(unwritten);
    }
    return met ? exit_done : exit_failed;
}

} // namespace

extern const Command tune_command{
    "tune",
    "-- COMMAND [ARGUMENT]...",
    "find the largest limits that keep a program within its target",
    "Time COMMAND alone, then beside memory hogs on the other CPUs, and search for the largest "
    "limit on those CPUs at which the worst hog keeps it within the target, noise included. "
    "COMMAND should do a fixed amount of work and exit with 0; it is run about a hundred times.\n\n"
    "The result is written as a configuration, and not applied: the settings stay as they are, "
    "however tune ends. The exit status is 1 if no limit meets the target.",
    options,
    "memweirctl tune --critical-cpus 0 --max-slowdown 10% -- ./detector clip.raw",
    run,
};

} // namespace memweir::cli
