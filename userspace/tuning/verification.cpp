// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/verification.h"

#include "base/format.h"
#include "output/table.h"

#include <algorithm>

namespace memweir {
namespace {

BarChart time_chart(const Verification& verification)
{
    const double scale = verification.alone.mean() < 1 ? 1000 : 1;
    BarChart chart;
    chart.axis = scale > 1 ? "run time, ms" : "run time, s";
    chart.mark = verification.alone.mean() * (1 + verification.target) * scale;
    chart.mark_label = "target: +" + format_percent(verification.target, 6);
    for (const auto& row : verification.rows()) {
        const double slowed = slowdown(row.trial, verification.alone).mean;
        BarChart::Bar bar{row.label(),
                          row.trial.mean() * scale,
                          row.trial.co_runner ? fmt::format("{:+.1f}%", 100 * slowed) : "",
                          {},
                          row.colour()};
        for (const double seconds : row.trial.seconds) {
            bar.dots.push_back(seconds * scale);
        }
        chart.bars.push_back(bar);
    }
    return chart;
}

int worst_exit_status(const std::vector<Trial>& trials)
{
    return std::ranges::max_element(trials, {}, &Trial::exit_status)->exit_status;
}

} // namespace

bool Verification::met() const
{
    return worst_exit_status(regulated) == 0 && slowdown(slowest(regulated), alone).mean <= target;
}

std::string Verification::verdict() const
{
    if (const int status = worst_exit_status(regulated); status != 0) {
        return fmt::format("Target missed: with the limits, the command ended with exit status {}.",
                           status);
    }
    const Slowdown with = slowdown(slowest(regulated), alone);
    const bool close = with.mean - with.margin <= target && target < with.mean + with.margin;
    return fmt::format("Target {}: the worst slowdown is {} with the limits and {} without; {} is "
                       "allowed.{}",
                       met() ? "met" : "missed", format_percent(with.mean),
                       format_percent(slowdown(slowest(contended), alone).mean),
                       format_percent(target, 6),
                       close ? " That is within the noise: more runs would settle it." : "");
}

Table trials_table(const Verification& verification)
{
    Table table{"CONDITION", "CO-RUNNERS", ">MEAN",           ">LONGEST",
                ">SLOWDOWN", ">NOISE",     ">CO-RUNNERS MOVE"};
    const auto time = [](double seconds) {
        return format_duration(static_cast<Nanoseconds>(seconds * second));
    };
    for (const auto& [condition, trial] : verification.rows()) {
        const Slowdown slowed = slowdown(trial, verification.alone);
        std::vector<std::string> cells = {std::string(condition), "none", time(trial.mean()),
                                          time(trial.longest())};
        if (trial.co_runner) {
            cells[1] = name_of(*trial.co_runner);
            cells.push_back(fmt::format("{:.1f}%", 100 * slowed.mean));
            cells.push_back(fmt::format("{:.1f}%", 100 * slowed.margin));
            cells.push_back(format_rate(trial.co_runner_rate));
        }
        table.add(cells);
    }
    return table;
}

std::string verification_page(const Verification& verification)
{
    return report_page(
        verification,
        {verification.met(),
         verification.verdict(),
         fmt::format("<h2>How long the program takes</h2>\n<p class='note'>A bar is the mean of {} "
                     "runs, and a dot is one run. Contended is with no limits.</p>\n{}",
                     verification.plan.runs, time_chart(verification).svg()),
         verification.co_runner_chart(),
         "<p class='note'>Noise is how far above the slowdown a repeat could land, at 95% "
         "confidence.</p>\n" +
             trials_table(verification).html(),
         {"Deadlines. These are means of whole runs, which can hide any number of late steps."}});
}

} // namespace memweir
