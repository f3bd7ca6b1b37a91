// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/step_verification.h"

#include "base/format.h"
#include "base/text.h"
#include "output/table.h"

#include <algorithm>

namespace memweir {
namespace {

// Steps, and those of them that were late, over all deadlines.
std::pair<std::size_t, std::size_t> tally(const std::vector<StepTrial>& trials,
                                          const Targets& targets)
{
    std::pair<std::size_t, std::size_t> total;
    for (const StepTrial& trial : trials) {
        for (std::size_t i = 0; i < trial.steps.size(); i++) {
            total.first += trial.steps[i].lengths.size();
            total.second += trial.steps[i].longer_than(targets.deadlines[i].time);
        }
    }
    return total;
}

std::string distribution_html(const StepVerification& verification, std::size_t target)
{
    const Deadline& deadline = verification.targets.deadlines[target];
    const bool short_steps = deadline.time < 2 * millisecond;
    const double unit = short_steps ? 1e3 : 1e6;
    Histograms chart;
    chart.axis = short_steps ? "step time, us" : "step time, ms";
    chart.mark = static_cast<double>(deadline.time) / unit;
    chart.mark_label = "deadline " + format_duration(deadline.time);
    for (const auto& row : verification.rows()) {
        const StepTimes& steps = row.trial.steps[target];
        Histograms::Row& drawn = chart.rows.emplace_back();
        drawn.label = row.label();
        drawn.colour = row.colour();
        drawn.caption = "worst " + format_duration(steps.quantile(1));
        drawn.note =
            fmt::format("{} of {} late", steps.longer_than(deadline.time), steps.lengths.size());
        for (const Nanoseconds length : steps.lengths) {
            drawn.values.push_back(static_cast<double>(length) / unit);
        }
    }
    return fmt::format("<h2>Steps: {}</h2>\n<p class='note'>Heights are logarithmic, so a single "
                       "step shows. Contended is with no limits.</p>\n{}",
                       escape_html(name_of(deadline)), chart.svg());
}

std::vector<std::string> not_covered(const StepVerification& verification)
{
    const std::vector<StepTrial>& trials = verification.regulated;
    std::vector<std::string> items = {fmt::format(
        "Anything rarer than once in the {} regulated steps. This is a measurement, not a bound. "
        "Start-up and exit are not steps.",
        tally(trials, verification.targets).first)};
    for (std::size_t i = 0; i < verification.targets.deadlines.size(); i++) {
        double gap = 0;
        for (const StepTrial& trial : trials) {
            gap = std::max(gap, trial.steps[i].phase_gap(trial.period_us));
        }
        items.push_back(fmt::format(
            "Phases between those that were met: no step ({}) began in at most {} of the window.",
            name_of(verification.targets.deadlines[i]), format_percent(gap)));
    }
    if (trials.front().period_us != verification.settings.number(knob("period"))) {
        items.push_back(fmt::format("The very period that is set. The steps kept time with it, so "
                                    "the trials had one of {} us, through whose phases they drift.",
                                    trials.front().period_us));
    }
    items.emplace_back("The time before a step begins: from a timer's expiry to the wake-up, or "
                       "from the wake-up to a deadline scope.");
    return items;
}

} // namespace

bool StepVerification::met() const
{
    return std::ranges::none_of(regulated, [&](const StepTrial& trial) {
        return targets.failure(trial, alone).has_value();
    });
}

std::string StepVerification::verdict() const
{
    for (const StepTrial& trial : regulated) {
        if (const auto failure = targets.failure(trial, alone); failure && trial.co_runner) {
            return fmt::format("Target missed: with the limits, beside the co-runners '{}', {}.",
                               name_of(*trial.co_runner), printable(*failure));
        }
    }
    const auto [steps, late] = tally(regulated, targets);
    const auto [free_steps, free_late] = tally(contended, targets);
    return fmt::format(
        "Target met: {} of {} steps were late with the limits, and {} of {} without{}.", late,
        steps, free_late, free_steps,
        targets.percentile < 1 ? "; " + format_percent(1 - targets.percentile, 6) + " may be" : "");
}

Table trials_table(const StepVerification& verification)
{
    const Targets& targets = verification.targets;
    const bool by_rank = targets.percentile < 1;
    Table table{"CONDITION", "CO-RUNNERS", "TARGET", ">DEADLINE", ">STEPS", ">MISSED"};
    table.add_column(by_rank ? ">P" + targets.figure_name().substr(1) : ">MEDIAN");
    table.add_column(">WORST");
    table.add_column(">CO-RUNNERS MOVE");
    for (std::size_t i = 0; i < targets.deadlines.size(); i++) {
        const Deadline& deadline = targets.deadlines[i];
        for (const auto& [condition, trial] : verification.rows()) {
            const StepTimes& steps = trial.steps[i];
            table.add({std::string(condition),
                       std::string(trial.co_runner ? name_of(*trial.co_runner) : "none"),
                       name_of(deadline), format_duration(deadline.time),
                       std::to_string(steps.lengths.size()),
                       std::to_string(steps.longer_than(deadline.time)),
                       format_duration(steps.quantile(by_rank ? targets.percentile : 0.5)),
                       format_duration(steps.quantile(1)),
                       trial.co_runner ? format_rate(trial.co_runner_rate) : ""});
        }
    }
    return table;
}

std::string verification_page(const StepVerification& verification)
{
    std::string charts;
    for (std::size_t i = 0; i < verification.targets.deadlines.size(); i++) {
        charts += distribution_html(verification, i);
    }
    return report_page(verification,
                       {verification.met(), verification.verdict(), charts,
                        verification.co_runner_chart(), trials_table(verification).html(),
                        not_covered(verification)});
}

} // namespace memweir
