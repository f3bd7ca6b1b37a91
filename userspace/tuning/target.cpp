// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/target.h"

#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <cmath>

namespace memweir {

constexpr std::size_t fewest_steps = 3;

std::string Target::figure_name() const
{
    return percentile < 1 ? fmt::format("p{:.8g}", 100 * percentile) : "worst";
}

Nanoseconds Target::shortest(const Trial& alone) const
{
    return by_steps() ? std::ranges::min(deadlines, {}, &Deadline::time).time
                      : from_seconds(alone.mean() * max_slowdown);
}

std::optional<std::string> Target::failure(const Trial& trial, const Trial& alone) const
{
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        const StepTimes& steps = trial.steps[i];
        if (steps.quantile(percentile) > deadlines[i].time) {
            return fmt::format(
                "{} of {} {} missed {}, the worst taking {}", steps.longer_than(deadlines[i].time),
                steps.lengths.size(),
                deadlines[i].name.empty() ? "steps" : "steps of " + deadlines[i].name,
                format_duration(deadlines[i].time), format_duration(steps.quantile(1)));
        }
    }
    if (trial.exit_status != 0) {
        return fmt::format("the command ended with exit status {}", trial.exit_status);
    }
    if (!by_steps() && slowdown(trial, alone).mean > max_slowdown) {
        return "the slowdown is " + format_percent(slowdown(trial, alone).mean);
    }
    return trial.cut_short ? std::optional<std::string>("it was cut short") : std::nullopt;
}

std::optional<std::string> Target::doubt(const Trial& trial, const Trial& alone) const
{
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        const StepTimes& steps = trial.steps[i];
        bool periodic = true;
        for (const auto& [name, leader] : steps.leaders) {
            if (leader.unclear) {
                return fmt::format("{} keeps no period, so its steps cannot be told from its waits "
                                   "in mid-step; give them a MEMWEIR_SCOPE_DEADLINE",
                                   quote(name));
            }
            periodic &= leader.period > 0;
        }
        // A thread that never gets as far as its next wait has no late step.  A run may gain or
        // lose one at each end.
        const std::size_t count = steps.lengths.size();
        const std::size_t due = std::max(steps.due, alone.steps[i].lengths.size());
        if (count == 0 || 2 * count < due || (periodic && count + 2 < due - due / 10)) {
            return fmt::format("steps are missing: {} made {}, and {} {}", name_of(deadlines[i]),
                               count, due, due == steps.due ? "were due" : "alone");
        }
    }
    if (trial.escaped) {
        return "traffic escaped the limits; 'memweirctl status' shows where";
    }
    return std::nullopt;
}

std::optional<std::string> Target::too_short(const Trial& trial) const
{
    // Until then the percentile is only the worst.  1 - 0.999 is not quite a thousandth.
    const auto enough =
        percentile < 1 ? static_cast<std::size_t>(std::ceil(1 / (1 - percentile) - 1e-3)) : 0;
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        if (const std::size_t count = trial.steps[i].lengths.size();
            count < std::max(enough, fewest_steps)) {
            return fmt::format("{} made {} step{}, and the {} takes {}", name_of(deadlines[i]),
                               count, count == 1 ? "" : "s", figure_name(),
                               std::max(enough, fewest_steps));
        }
    }
    return std::nullopt;
}

Target Target::tightened(const Trial& alone) const
{
    Target tight{deadlines, percentile, 0.9 * max_slowdown};
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        const Nanoseconds slack = deadlines[i].time - alone.steps[i].quantile(percentile);
        tight.deadlines[i].time -= std::max<Nanoseconds>(slack, 0) / 10;
    }
    return tight;
}

Score Target::score(const Trial& trial, const Trial& alone) const
{
    const Target tight = tightened(alone);
    Sheet sheet;
    put_trial(sheet.row(), trial, alone);
    Score score{.passed = !tight.failure(trial, alone) && !doubt(trial, alone),
                .rate = trial.co_runner_rate,
                .summary = summary(trial, alone),
                .json = sheet.object(),
                .overdue = trial.overdue,
                .light_hold = trial.light_hold};
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        const Nanoseconds figure = trial.steps[i].quantile(percentile);
        score.load = std::max(score.load, to_seconds(figure) / to_seconds(deadlines[i].time));
        score.figures.emplace_back(figure_name() + ' ' + name_of(deadlines[i]),
                                   format_duration(figure));
    }
    if (!by_steps()) {
        const auto [mean, noise] = slowdown(trial, alone);
        score.passed &= mean + noise <= tight.max_slowdown;
        score.load = mean / max_slowdown;
        score.noisy = mean - noise <= max_slowdown && noise > max_slowdown / 10;
        score.figures = {{"SLOWDOWN", format_percent(mean)}, {"NOISE", format_percent(noise)}};
    }
    return score;
}

std::string Target::summary(const Trial& trial, const Trial& alone) const
{
    std::vector<std::string> parts;
    for (const StepTimes& steps : trial.steps) {
        parts.push_back(fmt::format("{}{} of {}", parts.empty() ? figure_name() + ' ' : "",
                                    format_duration(steps.quantile(percentile)),
                                    steps.lengths.size()));
    }
    if (!by_steps()) {
        const auto [mean, noise] = slowdown(trial, alone);
        parts = {format_duration(from_seconds(trial.mean())) +
                 (trial.co_runner
                      ? fmt::format(", {:+.1f}%, noise {:.1f}%", 100 * mean, 100 * noise)
                      : "")};
    }
    return join(parts, ", ") + (trial.cut_short ? ", cut short" : "") +
           (trial.escaped ? ", traffic escaped" : "") +
           (trial.overdue > 0 ? fmt::format(", {} overdue", trial.overdue) : "") +
           (trial.exit_status != 0 ? fmt::format(", exit status {}", trial.exit_status) : "");
}

void Target::put_trial(Sheet& sheet, const Trial& trial, const Trial& alone) const
{
    const auto time = [&](double (Trial::*seconds)() const) {
        return by_steps()
                   ? Cell()
                   : Cell((trial.*seconds)()).as(format_duration(from_seconds((trial.*seconds)())));
    };
    const auto percent = [&](double Slowdown::*part) {
        const double fraction = by_steps() ? 0 : slowdown(trial, alone).*part;
        return by_steps() ? Cell() : Cell(fraction).as(fmt::format("{:.1f}%", 100 * fraction));
    };
    Sheet targets;
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        put_steps(targets.row(), trial, i);
    }
    sheet.put("seconds", Json(trial.seconds))
        .put("mean_seconds", time(&Trial::mean))
        .put("~longest", time(&Trial::longest))
        .put("targets", targets.json())
        .put("period_us", trial.period_us)
        .put("nr_overdue", trial.overdue)
        .put("exit_status", trial.exit_status);
    if (trial.co_runner) {
        sheet.put("pattern", name_of(*trial.co_runner))
            .put("slowdown", percent(&Slowdown::mean))
            .put("noise", percent(&Slowdown::margin))
            .put("co_runner_bytes_per_second", rate_cell(trial.co_runner_rate))
            .put("light_hold_ns", hold_cell(trial.light_hold))
            .put("cut_short", trial.cut_short);
    }
}

void Target::put_steps(Sheet& sheet, const Trial& trial, std::size_t deadline) const
{
    const auto& [name, time] = deadlines[deadline];
    const StepTimes& steps = trial.steps[deadline];
    Json leaders = Json::array();
    for (const auto& [thread, leader] : steps.leaders) {
        leaders.push(
            Json::object()
                .set("thread", thread)
                .set("period_ns", leader.period > 0 ? Json(leader.period) : Json())
                .set("members", std::vector(leader.members.begin(), leader.members.end())));
    }
    Sheet late("thread, release_ns, took_ns, finished");
    for (const Step& step : steps.late) {
        late.add({step.leader().name, step.begin, step.length(), step.finished});
    }
    sheet.put("name", Cell(name).as(name_of(deadlines[deadline])))
        .put("~deadline", time_cell(time))
        .put("steps", steps.lengths.size())
        .put("missed", steps.longer_than(time))
        .put("median_ns", time_cell(steps.quantile(0.5)))
        .put("percentile_ns", time_cell(steps.quantile(percentile)))
        .put("worst_ns", time_cell(steps.quantile(1)))
        .put("phase_gap", steps.phase_gap(trial.period_us))
        .put("leaders", leaders)
        .put("late", late.json());
}

Cell hold_cell(std::optional<Nanoseconds> hold)
{
    return hold ? time_cell(*hold) : Cell();
}

std::string name_of(const Deadline& deadline)
{
    return deadline.name.empty() ? "real-time" : deadline.name;
}

} // namespace memweir
