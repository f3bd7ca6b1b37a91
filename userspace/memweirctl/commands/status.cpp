// SPDX-License-Identifier: GPL-2.0-only
#include "control/module.h"
#include "control/status_report.h"
#include "memweirctl/commands/shared.h"

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all)"},
    json_option,
    {"prometheus", "", "print metrics in Prometheus's text format"},
};

int run(const Arguments& arguments)
{
    const Form form = form_of(arguments);
    const auto chosen = chosen_cpus(arguments);
    const Module module;
    const std::string report = render(read_status(module, chosen ? *chosen : module.cpus()), form);
    print(form == Form::metrics ? report + sample_dram_metrics(module) : report);
    return exit_done;
}

} // namespace

extern const Command status_command{
    "status",
    "",
    "show the limits, state and totals of CPUs and groups",
    "Show the limits that are in force on each CPU and group, and what each has read, written and "
    "been held since the module was loaded. Traffic is counted only under a limit or a monitor. "
    "A burst is two budgets back to back, across the end of a window.\n\n"
    "Noted below the tables are faults, polling, reclaimed budget, traffic that escaped, who "
    "overrides the settings, and who holds a section. It does not need root.",
    options,
    "memweirctl status\n"
    "memweirctl status --cpus 1 --json",
    run,
};

} // namespace memweir::cli
