// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "control/advice.h"
#include "control/module.h"
#include "memweirctl/commands/shared.h"
#include "memweirctl/commands/tune_search.h"

#include <algorithm>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    deadline_option,
    percentile_option,
    {"max-slowdown", "PERCENT",
     "or how much longer than alone a whole run may take (default: 10%)"},
    {"output,o", "FILE", "where the configuration goes (default: memweir.toml)"},
    {"forget", "", "drop the deadlines that FILE has from an earlier tune"},
    {"means", "LIST",
     "what to search, from limit, period and protect (default: all for deadlines, else limit)"},
    pid_option,
    unit_option,
    cgroup_option,
    duration_option,
    {"critical-cpus", "LIST",
     "the CPUs that get no limit, where COMMAND starts (default: 0, and wherever threads with "
     "deadlines may run)"},
    co_runner_cpus_option,
    limit_cgroup_option,
    beside_option,
    no_hogs_option,
    patterns_option,
    size_option,
    runs_option,
    verbose_option,
    json_option,
};

Means parse_means(std::string_view text)
{
    Means means{false, false, false};
    for (const std::string_view part : split(text, ',')) {
        const std::string word = to_lower(trim(part));
        if (word != "limit" && word != "period" && word != "protect") {
            throw UsageError(quote(part) + " is not a means", "choose from limit, period, protect");
        }
        (word == "limit"    ? means.limits
         : word == "period" ? means.period
                            : means.protection) = true;
    }
    if (means.period && !means.limits) {
        throw UsageError("a period does nothing without a limit", "give limit,period");
    }
    return means;
}

// The new settings take the place of the old, so they must keep what those were made for.
void keep_earlier(Targets& targets, const Findings& earlier, const std::string& path,
                  const Arguments& arguments)
{
    if (earlier.max_slowdown && !targets.deadlines.empty()) {
        warn(fmt::format("the slowdown of {} in {} gives way to the deadlines",
                         format_percent(*earlier.max_slowdown, 6), printable(path)));
    }
    if (earlier.deadlines.empty() || arguments.has("forget")) {
        return;
    }
    if (targets.deadlines.empty()) {
        throw Error(printable(path) + " is tuned for deadlines, which a slowdown would drop",
                    "give them with --deadline, another --output, or --forget");
    }
    bool kept = false;
    for (const Deadline& old : earlier.deadlines) {
        const auto given = std::ranges::find(targets.deadlines, old.name, &Deadline::name);
        const std::string text = quote(format_deadline(old)) + " of " + printable(path);
        if (given == targets.deadlines.end()) {
            remark("the deadline " + text + " must hold too; --forget drops it");
            targets.deadlines.push_back(old);
            kept = true;
        } else if (*given != old) {
            remark("the deadline " + text + " gives way to " + quote(format_deadline(*given)));
        }
    }
    if (kept && targets.percentile < earlier.percentile.value_or(1)) {
        throw Error(printable(path) + " has deadlines for a higher --percentile",
                    "give that one, another --output, or --forget");
    }
}

int run(const Arguments& arguments)
{
    Targets targets = parse_targets(arguments);
    const bool by_steps = !targets.deadlines.empty();
    BenchPlan plan = parse_bench_plan(arguments, by_steps);
    const double slowdown =
        arguments.get("max-slowdown", above_zero<parse_percent>).value_or(default_max_slowdown);
    const Means means =
        arguments.get("means", parse_means).value_or(Means{true, by_steps, by_steps});
    const std::string path = arguments.text("output").value_or("memweir.toml");
    if (!by_steps) {
        place_bench(plan, {0});
    }
    check_replaceable(path);
    const Findings earlier = findings_in(path);
    keep_earlier(targets, earlier, path, arguments);

    catch_interrupts();
    Module module;
    Settings settings = read_settings(module);
    Tuned tuned = by_steps ? tune_deadlines(module, plan, settings, targets, means)
                           : tune_slowdown(module, plan, settings, slowdown, means);

    std::exception_ptr unwritten;
    std::optional<std::string> configuration;
    if (tuned.choice) {
        settings.merge(settings_for(*tuned.choice, plan, settings));
        for (const std::string& warning : advise(settings, earlier.bandwidth)) {
            warn(warning);
        }
        if (const CpuList lost =
                without(earlier.critical_cpus.value_or(CpuList()), plan.critical_cpus);
            !lost.empty()) {
            warn(fmt::format("{}, critical in {} until now, may be limited", name_cpus(lost),
                             printable(path)));
        }
        configuration = format_configuration(
            settings, {earlier.bandwidth, plan.critical_cpus,
                       by_steps ? std::nullopt : std::optional(slowdown), targets.deadlines,
                       targets.percentile < 1 ? std::optional(targets.percentile) : std::nullopt});
        try {
            replace_file(path, *configuration);
            tuned.text += fmt::format("Wrote {0}; 'memweirctl apply {0}' puts it in force.\n",
                                      printable(path));
        } catch (const Error&) {
            unwritten = std::current_exception();
            tuned.text += '\n' + *configuration;
        }
    }
    print(arguments.has("json")
              ? tuned.json.set("file", configuration && !unwritten ? Json(path) : Json()).pretty()
              : tuned.text);
    if (unwritten) {
        std::rethrow_exception(unwritten);
    }
    return tuned.choice ? exit_done : exit_failed;
}

} // namespace

extern const Command tune_command{
    "tune",
    subject_operands,
    "find the settings that keep a program's deadlines",
    "Time a program alone and beside co-runners, and search for the protection, limits and period "
    "that leave those the most while the program meets its targets. It takes at most 40 trials, "
    "and prints the alternatives.\n\n"
    "A deadline is for each step: from a thread's wake-up to its next wait for a period, or a "
    "deadline scope in an instrumented program. The program needs no change. With no --deadline, "
    "the target is the time of a whole run of COMMAND, which is then run about a hundred times.\n\n"
    "The result is written as a configuration, and not applied: the settings stay as they are, "
    "however tune ends. The exit status is 1 if no setting meets the targets.",
    options,
    "memweirctl tune --deadline 90us -o robot.toml -- ./loop\n"
    "memweirctl tune --unit robot --deadline control=500us --limit-cgroup /batch\n"
    "memweirctl tune --critical-cpus 0 --max-slowdown 10% -- ./detector clip.raw",
    run,
};

} // namespace memweir::cli
