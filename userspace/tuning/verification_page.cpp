// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/text.h"
#include "output/html.h"
#include "output/table.h"
#include "perf/core.h"
#include "tuning/verification.h"

#include <sys/utsname.h>

namespace memweir {
namespace {

BarChart::Bar bar_for(const Verification::Row& row)
{
    BarChart::Bar bar;
    bar.label = row.condition;
    if (row.trial.co_runner) {
        bar.label += fmt::format(": {}", name_of(*row.trial.co_runner));
        bar.colour = row.condition == "contended" ? 1 : 2;
    }
    return bar;
}

std::string time_chart(const Verification& verification)
{
    const double scale = verification.alone.mean() < 1 ? 1000 : 1;
    BarChart chart;
    chart.axis = scale > 1 ? "run time, ms" : "run time, s";
    chart.mark = verification.alone.mean() * (1 + verification.target) * scale;
    chart.mark_label = "target: +" + format_percent(verification.target, 6);
    for (const Verification::Row& row : verification.rows()) {
        BarChart::Bar bar = bar_for(row);
        bar.value = row.trial.mean() * scale;
        bar.caption = row.trial.co_runner ? fmt::format("{:+.1f}%", 100 * row.slowdown.mean) : "";
        for (const double seconds : row.trial.seconds) {
            bar.dots.push_back(seconds * scale);
        }
        chart.bars.push_back(bar);
    }
    return chart.svg();
}

std::string bandwidth_chart(const Verification& verification)
{
    BarChart chart;
    chart.axis = "all co-runners together, MiB/s";
    for (const Verification::Row& row : verification.rows()) {
        if (row.trial.co_runner) {
            BarChart::Bar bar = bar_for(row);
            bar.value = to_mib(row.trial.co_runner_rate);
            bar.caption = format_rate(row.trial.co_runner_rate);
            chart.bars.push_back(bar);
        }
    }
    return chart.svg();
}

std::string settings_table(const Verification& verification)
{
    const Settings& settings = verification.settings;
    Table table{
        ">CPU",  "ROLE", ">READ LIMIT", ">WRITE LIMIT", ">PROTECTED READ", ">PROTECTED WRITE",
        "EVENTS"};
    for (const unsigned cpu : settings.cpus()) {
        const auto limit = [&](const char* key) {
            return format_rate(settings.number(knob(key), cpu));
        };
        table.add({std::to_string(cpu),
                   contains(verification.plan.critical_cpus, cpu)    ? "critical"
                   : contains(verification.plan.co_runner_cpus, cpu) ? "co-runner"
                                                                     : "unused",
                   limit("read"), limit("write"), limit("protected_read"), limit("protected_write"),
                   settings.value(knob("read_event"), cpu) + ", " +
                       settings.value(knob("write_event"), cpu)});
    }
    return table.html();
}

std::string circumstances(const Verification& verification)
{
    const Settings& settings = verification.settings;
    utsname system{};
    uname(&system);
    return fmt::format("Period {}, reclaim {}, sharing {}. Linux {} on {} ({}); {}.",
                       format_knob(knob("period"), settings.value(knob("period"))),
                       settings.number(knob("reclaim")) != 0 ? "on" : "off",
                       settings.value(knob("sharing")), system.release, system.machine,
                       core_of(verification.plan.critical_cpus.front()).name,
                       verification.conditions.text());
}

} // namespace

std::string verification_page(const Verification& verification)
{
    const BenchPlan& plan = verification.plan;
    std::string body =
        fmt::format("<p class='note'><code>{}</code> on {}, beside memory hogs on {}.</p>\n<p "
                    "class='{}'>{}</p>\n",
                    escape_html(join(plan.command, " ")), name_cpus(plan.critical_cpus),
                    name_cpus(plan.co_runner_cpus), verification.met() ? "good" : "bad",
                    escape_html(verification.verdict()));
    body += fmt::format("<h2>How long the program takes</h2>\n<p class='note'>A bar is the mean of "
                        "{} runs, and a dot is one run. Contended is with no limits.</p>\n{}",
                        plan.runs, time_chart(verification));
    body += "<h2>What the other cores get</h2>\n" + bandwidth_chart(verification);
    body += "<h2>Figures</h2>\n<p class='note'>Noise is how far above the slowdown a repeat could "
            "land, at 95% confidence.</p>\n" +
            trials_table(verification).html();
    body += fmt::format("<h2>Settings</h2>\n<p class='note'>{}</p>\n{}",
                        escape_html(circumstances(verification)), settings_table(verification));
    return html_page("memweir verification", body);
}

} // namespace memweir
