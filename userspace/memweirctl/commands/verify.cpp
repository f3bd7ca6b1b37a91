// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/configuration.h"
#include "control/module.h"
#include "memweirctl/commands/bench_options.h"
#include "memweirctl/commands/shared.h"
#include "output/table.h"
#include "tuning/verification.h"

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"config", "FILE", "verify this configuration instead of the present settings"},
    {"html", "FILE", "also write the report as one page with plots"},
    {"critical-cpus", "LIST",
     "where COMMAND runs (default: as in the configuration, or the CPUs with no limit)"},
    {"max-slowdown", "PERCENT", "the target (default: as in the configuration, or 10%)"},
    co_runner_cpus_option,
    patterns_option,
    size_option,
    runs_option,
    verbose_option,
    json_option,
};

CpuList unlimited_cpus(const Settings& settings)
{
    CpuList cpus = online_cpus();
    std::erase_if(cpus, [&](unsigned cpu) {
        return settings.number(knob("read"), cpu) != unlimited ||
               settings.number(knob("write"), cpu) != unlimited;
    });
    return cpus;
}

std::string as_json(const Verification& verification)
{
    Json trials = Json::array();
    for (const Verification::Row& row : verification.rows()) {
        trials.push(trial_json(row.trial, verification.alone).set("condition", row.condition));
    }
    return Json::object()
        .set("met", verification.met())
        .set("max_slowdown", verification.target)
        .set("slowdown", slowdown(slowest(verification.regulated), verification.alone).mean)
        .set("command", verification.plan.command)
        .set("critical_cpus", verification.plan.critical_cpus)
        .set("cpus", verification.plan.co_runner_cpus)
        .set("trials", trials)
        .pretty();
}

int run(const Arguments& arguments)
{
    Verification result;
    BenchPlan& plan = result.plan = parse_bench_plan(arguments);
    const auto target = arguments.get("max-slowdown", above_zero<parse_percent>);
    const auto page = arguments.text("html");
    if (page) {
        check_replaceable(*page);
    }

    Module module;
    Settings changes;
    Findings findings;
    if (const auto path = arguments.text("config")) {
        const Configuration configuration = read_configuration(*path);
        changes = settings_of(configuration, module);
        findings = configuration.findings;
    }
    result.settings = check_settings(module, changes);
    result.target = target.value_or(findings.max_slowdown.value_or(default_max_slowdown));
    const CpuList critical = findings.critical_cpus.value_or(unlimited_cpus(result.settings));
    if (critical == online_cpus() && plan.critical_cpus.empty() && plan.co_runner_cpus.empty()) {
        throw Error("no CPU has a limit, so there is nothing to verify",
                    "set limits first, or give --config FILE or --critical-cpus LIST");
    }
    place_bench(plan, critical);

    catch_interrupts();
    Bench bench(module, plan);
    bench.try_settings(changes);
    result.alone = run_alone(bench, plan);
    result.contended = run_contended(bench, plan, result.alone);
    for (const Pattern pattern : plan.patterns) {
        result.regulated.push_back(bench.regulated(pattern, changes));
        show_progress("with the limits", result.regulated.back(), result.alone);
    }
    result.conditions = read_conditions(online_cpus());
    bench.finish();

    print(arguments.has("json") ? as_json(result)
                                : trials_table(result).text() + '\n' + wrap(result.verdict(), 0));
    if (page) {
        replace_file(*page, verification_page(result));
    }
    return result.met() ? exit_done : exit_failed;
}

} // namespace

extern const Command verify_command{
    "verify",
    "-- COMMAND [ARGUMENT]...",
    "prove that the limits keep a program within its target",
    "Time COMMAND alone, beside memory hogs with no limits, and beside the same hogs under the "
    "limits. The exit status is 1 if any kind of hog, under the limits, slows it on average by "
    "more than the target.\n\n"
    "All limits are lifted for the first two parts, so do not run it while real work depends on "
    "them. They bind again as soon as verify ends, however it ends.",
    options,
    "memweirctl verify -- ./detector clip.raw\n"
    "memweirctl verify --config memweir.toml --html report.html -- ./detector clip.raw",
    run,
};

} // namespace memweir::cli
