// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/module.h"
#include "control/transaction.h"
#include "memweirctl/commands/bench_options.h"
#include "memweirctl/commands/live_scopes.h"
#include "memweirctl/commands/shared.h"
#include "output/table.h"
#include "tuning/step_verification.h"
#include "tuning/verification.h"

#include <algorithm>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"config", "FILE",
     "verify this configuration, and by default its targets, instead of the present settings"},
    {"html", "FILE", "also write the report as one page with plots"},
    deadline_option,
    percentile_option,
    {"max-slowdown", "PERCENT",
     "or how much longer than alone a whole run may take (default: 10%)"},
    pid_option,
    unit_option,
    cgroup_option,
    duration_option,
    {"critical-cpus", "LIST",
     "where COMMAND runs (default: as in the configuration, or the CPUs with no limit)"},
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

// Of any kind, for a CPU or a group.
template <typename Owner>
bool is_limited(const Settings& settings, const Owner& owner)
{
    return std::ranges::any_of(directions(), [&](const Direction& direction) {
        return settings.number(direction.limit, owner) != unlimited ||
               settings.number(direction.protected_limit, owner) != unlimited;
    });
}

// Returns where a command runs by default.  Settings that limit only cgroups are about those.
CpuList follow_settings(BenchPlan& plan, const Settings& settings, const Arguments& arguments)
{
    CpuList free = online_cpus();
    std::erase_if(free, [&](unsigned cpu) { return is_limited(settings, cpu); });
    if (free != online_cpus() && !free.empty()) {
        return free;
    }
    if (!free.empty() && plan.limited_groups.empty() && !arguments.has("patterns")) {
        plan.limited_groups = settings.groups();
        std::erase_if(plan.limited_groups,
                      [&](const Group& group) { return !is_limited(settings, group); });
        if (!plan.limited_groups.empty() && !arguments.has("beside")) {
            plan.co_runners = {CoRunner(CoRunner::Kind::running)};
        }
    }
    if (free.empty() || !plan.limited_groups.empty()) {
        return {0};
    }
    if (plan.critical_cpus.empty() && plan.co_runner_cpus.empty()) {
        throw Error("no CPU has a limit, so there is nothing to verify",
                    "set limits first, or give --config FILE or --critical-cpus LIST");
    }
    return free;
}

Json as_json(const Verification& verification)
{
    Json trials = Json::array();
    for (const auto& row : verification.rows()) {
        trials.push(trial_json(row.trial, verification.alone).set("condition", row.condition));
    }
    return plan_json(verification.plan, {})
        .set("max_slowdown", verification.target)
        .set("slowdown", slowdown(slowest(verification.regulated), verification.alone).mean)
        .set("trials", trials);
}

Json as_json(const StepVerification& verification)
{
    Json trials = Json::array();
    for (const auto& row : verification.rows()) {
        trials.push(trial_json(row.trial, verification.targets).set("condition", row.condition));
    }
    return plan_json(verification.plan, verification.targets).set("trials", trials);
}

void measure(Verification& result, Module& module, const Settings& changes, const CpuList& critical)
{
    place_bench(result.plan, critical);
    Bench bench(module, result.plan);
    bench.try_settings(changes);
    result.alone = run_alone(bench);
    result.contended = run_contended(bench, result.alone);
    DramMeter dram(result.settings);
    for (const CoRunner& co_runner : result.plan.co_runners) {
        result.regulated.push_back(bench.timed(co_runner, changes));
        show_progress("with the limits", result.regulated.back(), result.alone);
    }
    result.dram = dram.take();
    result.conditions = read_climate(online_cpus());
    bench.finish();
}

void measure(StepVerification& result, Module& module, const Settings& changes,
             const CpuList& critical)
{
    Bench bench(module, result.plan);
    bench.try_settings(changes);
    StepBench steps(bench, result.targets, live_scopes());
    survey_and_place(steps, result.plan, critical);
    result.alone = run_alone(steps, result.plan, result.targets);
    result.contended = run_contended(steps, bench, result.targets);
    DramMeter dram(result.settings);
    for (const CoRunner& co_runner : result.plan.co_runners) {
        result.regulated.push_back(steps.run(co_runner, changes));
        show_progress("with the limits", result.regulated.back(), result.targets);
    }
    result.dram = dram.take();
    result.conditions = read_climate(online_cpus());
    bench.finish();
}

template <typename Result>
int report(const Result& result, const Arguments& arguments)
{
    if (arguments.has("json")) {
        print(
            as_json(result).set("dram", dram_json(result.dram)).set("met", result.met()).pretty());
    } else {
        print(trials_table(result).text() +
              (result.dram ? "With the limits, " + result.dram->text() + '\n' : "") + '\n' +
              wrap(result.verdict(), 0));
    }
    if (const auto page = arguments.text("html")) {
        replace_file(*page, verification_page(result));
    }
    return result.met() ? exit_done : exit_failed;
}

int run(const Arguments& arguments)
{
    Targets targets = parse_targets(arguments);
    const auto target = arguments.get("max-slowdown", above_zero<parse_percent>);
    const auto path = arguments.text("config");
    const Configuration configuration = path ? read_configuration(*path) : Configuration();
    const Findings& findings = configuration.findings;
    if (targets.deadlines.empty() && !target) {
        targets.deadlines = findings.deadlines;
        if (!arguments.has("percentile")) {
            targets.percentile = findings.percentile.value_or(1);
        }
    }
    Setup setup{
        parse_bench_plan(arguments, !targets.deadlines.empty()), {}, {}, std::string(version())};
    if (const auto page = arguments.text("html")) {
        check_replaceable(*page);
    }

    Module module;
    const Settings changes = path ? settings_of(configuration, module) : Settings();
    setup.settings = check_settings(module, changes);
    // What tune found needs no limit is still worth a proof.
    if (findings.critical_cpus && setup.plan.critical_cpus.empty()) {
        setup.plan.critical_cpus = without(*findings.critical_cpus, setup.plan.co_runner_cpus);
    }
    const CpuList critical = follow_settings(setup.plan, setup.settings, arguments);

    catch_interrupts();
    if (targets.deadlines.empty()) {
        Verification result{
            setup, {}, target.value_or(findings.max_slowdown.value_or(default_max_slowdown))};
        measure(result, module, changes, critical);
        return report(result, arguments);
    }
    StepVerification result{setup, {}, targets};
    measure(result, module, changes, critical);
    return report(result, arguments);
}

} // namespace

extern const Command verify_command{
    "verify",
    subject_operands,
    "prove that the settings keep a program's deadlines",
    "Time a program alone, beside co-runners with no limits, and beside the same under the "
    "settings. The exit status is 1 if, under the settings, a step misses its deadline; or, with "
    "no deadlines, if a whole run takes on average more than --max-slowdown longer than alone. "
    "Steps, subjects and co-runners are as for 'tune'.\n\n"
    "All limits are lifted for the first two parts, so do not run it while real work depends on "
    "them. They bind again as soon as verify ends, however it ends.",
    options,
    "memweirctl verify --deadline 90us -- ./loop\n"
    "memweirctl verify --config robot.toml --html report.html --unit robot --duration 1min\n"
    "memweirctl verify --max-slowdown 10% -- ./detector clip.raw",
    run,
};

} // namespace memweir::cli
