// SPDX-License-Identifier: GPL-2.0-only
// The steps of a trial, and what can be concluded from them.  It needs nothing of the machine.
#pragma once

#include "control/configuration.h"
#include "tuning/trial.h"

namespace memweir {

// Of the threads or scopes that one deadline is for.
struct StepTimes {
    static constexpr std::size_t most_steps = 10'000'000;
    static constexpr std::size_t most_begins = 4096;

    std::vector<Nanoseconds> lengths;
    std::vector<Nanoseconds> begins{}; // of the first ones

    void add(Nanoseconds begin, Nanoseconds length);
    [[nodiscard]] std::size_t longer_than(Nanoseconds time) const;
    // By nearest rank: 1 gives the worst.  0 if there is no step.
    [[nodiscard]] Nanoseconds quantile(double fraction) const;
    // The largest part of a window, from 0 to 1, in which no step began.
    [[nodiscard]] double phase_gap(std::uint64_t period_us) const;
};

struct StepTrial {
    std::optional<CoRunner> co_runner; // nothing: alone
    std::vector<StepTimes> steps;      // for each deadline
    Rate co_runner_rate = 0;
    int exit_status = 0;
    bool cut_short = false;      // once it could no longer pass
    std::uint64_t period_us = 0; // in force
};

struct Targets {
    std::vector<Deadline> deadlines;
    double percentile = 1;

    // "worst", or "p99.9".
    [[nodiscard]] std::string figure_name() const;
    [[nodiscard]] Nanoseconds figure(const StepTrial& trial, std::size_t target) const;
    // How many of `count` steps may be late.
    [[nodiscard]] std::size_t allowance(std::size_t count) const;
    // The largest figure as a part of its deadline.
    [[nodiscard]] double load(const StepTrial& trial) const;

    // Why the trial does not meet the targets, as a clause; nothing if it does.
    [[nodiscard]] std::optional<std::string> failure(const StepTrial& trial,
                                                     const StepTrial& alone) const;
    // For a search, which must leave room for drift: each deadline, less a tenth of the slack that
    // it has alone.
    [[nodiscard]] Targets tightened(const StepTrial& alone) const;
};

// "control", or "real-time".  Not yet printable.
std::string name_of(const Deadline& deadline);

// Steps that come at a multiple of the period meet only one phase of the window.  This is
// `period_us` if those of `trial` meet all, and else one up to 3% longer that they drift through.
std::uint64_t sweeping_period(std::uint64_t period_us, const StepTrial& trial);

} // namespace memweir
