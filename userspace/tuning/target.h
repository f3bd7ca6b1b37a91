// SPDX-License-Identifier: GPL-2.0-only
// What the subject must keep, and how a trial stands to that.
#pragma once

#include "control/configuration.h"
#include "output/sheet.h"
#include "tuning/trial.h"

namespace memweir {

// All that a search keeps of a trial, whose steps may fill megabytes.
struct Score {
    bool passed = false; // with room for noise and drift
    double load = 0;     // the part of the target that was used
    double share = 0;    // of the co-runners' rate with no limit
    Rate rate = 0;
    bool noisy = false;                                         // if it failed, noise may be why
    std::vector<std::pair<std::string, std::string>> figures{}; // under their headings
    std::string summary{};
    Json json{};
    std::uint64_t overdue = 0;
    std::optional<Nanoseconds> light_hold{};
};

// Deadlines for the steps or, if there are none, a slowdown for whole runs.
struct Target {
    std::vector<Deadline> deadlines{};
    double percentile = 1;
    double max_slowdown = 0.1;

    [[nodiscard]] bool by_steps() const { return !deadlines.empty(); }
    // "worst", or "p99.9".
    [[nodiscard]] std::string figure_name() const;
    // The least time that the subject has for a step, or may lose in a run.
    [[nodiscard]] Nanoseconds shortest(const Trial& alone) const;

    // Why the trial does not meet it, as a clause; nothing if it does.
    [[nodiscard]] std::optional<std::string> failure(const Trial& trial, const Trial& alone) const;
    // Why a trial with no failure still proves nothing, in the same way.
    [[nodiscard]] std::optional<std::string> doubt(const Trial& trial, const Trial& alone) const;
    // The same of its length, which is no reason for a search to pass a setting over.
    [[nodiscard]] std::optional<std::string> too_short(const Trial& trial) const;
    // For a search, which must leave room for drift: less a tenth of the slack that it has alone.
    [[nodiscard]] Target tightened(const Trial& alone) const;
    // It leaves `share` to the caller.
    [[nodiscard]] Score score(const Trial& trial, const Trial& alone) const;
    // "worst 83 us of 100", "52 ms, +4.1%, noise 0.3%"
    [[nodiscard]] std::string summary(const Trial& trial, const Trial& alone) const;

    // These add to the sheet's last row.  What the other kind of target would measure is null.
    void put_trial(Sheet& sheet, const Trial& trial, const Trial& alone) const;
    void put_steps(Sheet& sheet, const Trial& trial, std::size_t deadline) const;
};

// No value if it was not measured.
Cell hold_cell(std::optional<Nanoseconds> hold);

// "control", or "real-time".  Not yet printable.
std::string name_of(const Deadline& deadline);

} // namespace memweir
