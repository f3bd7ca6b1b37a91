// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/report.h"

#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"
#include "output/table.h"
#include "perf/core.h"

#include <algorithm>
#include <ctime>
#include <sys/utsname.h>

namespace memweir {
namespace {

std::string record_table(const Setup& setup)
{
    utsname system{};
    uname(&system);
    const std::time_t time = std::time(nullptr);
    std::tm parts{};
    char date[32] = "";
    std::ignore = std::strftime(date, sizeof(date), "%F %T UTC", gmtime_r(&time, &parts));

    Table table{"ITEM", "VALUE"};
    table.add({"Date", date});
    table.add({"Board",
               fmt::format("{}; {} CPUs, the critical one a {}", board_name(), online_cpus().size(),
                           core_of(setup.plan.critical_cpus.front()).name)});
    table.add({"Conditions", setup.conditions.text()});
    table.add({"Kernel", fmt::format("Linux {} on {}", system.release, system.machine)});
    table.add({"Kernel build", system.version});
    table.add({"memweirctl", setup.tool_version});
    table.add(
        {"Module", fmt::format("{}, source {}",
                               read_value("/sys/module/memweir/version").value_or("no version"),
                               read_value("/sys/module/memweir/srcversion").value_or("unknown"))});
    return table.html();
}

std::string settings_html(const Setup& setup)
{
    const Settings& settings = setup.settings;
    Table table{
        "FOR",   "ROLE", ">READ LIMIT", ">WRITE LIMIT", ">PROTECTED READ", ">PROTECTED WRITE",
        "EVENTS"};
    const auto add = [&](const auto& owner, std::string name, std::string role,
                         std::string events) {
        const auto limit = [&](const char* key) {
            return format_rate(settings.number(knob(key), owner));
        };
        table.add({std::move(name), std::move(role), limit("read"), limit("write"),
                   limit("protected_read"), limit("protected_write"), std::move(events)});
    };
    for (const unsigned cpu : settings.cpus()) {
        add(cpu, name_cpus({cpu}),
            contains(setup.plan.critical_cpus, cpu)    ? "critical"
            : contains(setup.plan.co_runner_cpus, cpu) ? "co-runner"
                                                       : "unused",
            settings.value(knob("read_event"), cpu) + ", " +
                settings.value(knob("write_event"), cpu));
    }
    for (const Group& group : settings.groups()) {
        if (!settings.idle(group)) {
            add(group, group.path,
                settings.number(knob("protect"), group) != 0               ? "protected"
                : std::ranges::count(setup.plan.limited_groups, group) > 0 ? "co-runner"
                                                                           : "other",
                "");
        }
    }
    std::vector<std::string> machine;
    for (const Knob& each : all_knobs()) {
        if (each.is_for(Knob::machine)) {
            machine.push_back(
                fmt::format("{} = {}", each.key, format_knob(each, settings.value(each))));
        }
    }
    return fmt::format("<p class='note'>{}</p>\n{}", escape_html(join(machine, ", ")),
                       table.html());
}

std::string not_covered_html(const Setup& setup, std::vector<std::string> items)
{
    const BenchPlan& plan = setup.plan;
    items.push_back("Other co-runners than those named here. " +
                    std::string(plan.limited_groups.empty()
                                    ? "Other work on the critical CPUs is not limited, and must be "
                                      "kept off them."
                                    : "Work outside the limited cgroups is not limited."));
    if (plan.co_runners_stay()) {
        items.emplace_back("True solitude: the co-runners were not ours to stop, so \"alone\" has "
                           "them at the lowest limit.");
    }
    items.emplace_back(
        "Traffic that no core counts, such as a GPU's or DMA. It is not regulated, "
        "and was only as heavy as it happened to be." +
        (setup.dram ? " Over the regulated trials, " + setup.dram->text() + '.' : ""));
    items.emplace_back(
        "Shared caches are not divided; other inputs to the program may need more of "
        "them.");
    if (setup.conditions.frequency_varies()) {
        items.emplace_back("A steady clock: the CPU governor was free to change it.");
    }
    std::string html = "<ul>\n";
    for (const std::string& item : items) {
        html += "<li>" + escape_html(item) + "</li>\n";
    }
    return html + "</ul>\n";
}

} // namespace

std::string report_page(const Setup& setup, const ReportParts& parts)
{
    const BenchPlan& plan = setup.plan;
    const bool own_count = plan.co_runners.front().kind == CoRunner::Kind::hogs;
    return html_page(
        "memweir verification",
        fmt::format(
            "<p class='note'><code>{}</code> on {}, beside {}.</p>\n<p class='{}'>{}</p>\n{}"
            "<h2>What the co-runners get</h2>\n<p class='note'>By {} count.</p>\n{}"
            "<h2>Figures</h2>\n{}<h2>Settings</h2>\n{}<h2>Record</h2>\n{}"
            "<h2>Not covered</h2>\n{}",
            escape_html(plan.subject()), name_cpus(plan.critical_cpus), escape_html(plan.company()),
            parts.met ? "good" : "bad", escape_html(parts.verdict), parts.charts_html,
            own_count ? "their own" : "the module's", parts.co_runners.svg(), parts.figures_html,
            settings_html(setup), record_table(setup), not_covered_html(setup, parts.not_covered)));
}

} // namespace memweir
