// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/verification.h"

#include "base/format.h"
#include "output/table.h"

namespace memweir {

std::vector<Verification::Row> Verification::rows() const
{
    std::vector<Row> all = {{"alone", alone, {}}};
    for (const Trial& trial : contended) {
        all.push_back({"contended", trial, slowdown(trial, alone)});
    }
    for (const Trial& trial : regulated) {
        all.push_back({"regulated", trial, slowdown(trial, alone)});
    }
    return all;
}

bool Verification::met() const
{
    return slowdown(slowest(regulated), alone).mean <= target;
}

std::string Verification::verdict() const
{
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
    for (const auto& [condition, trial, slowed] : verification.rows()) {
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

} // namespace memweir
