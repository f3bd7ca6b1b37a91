// SPDX-License-Identifier: GPL-2.0-only
// Timings of the user's program under one condition, and what can be concluded from them.
#pragma once

#include "measure/traffic.h"

#include <optional>
#include <vector>

namespace memweir {

// What competes with the subject.
struct CoRunner {
    enum class Kind { hogs, beside, running };

    CoRunner(Pattern of_hogs) : pattern(of_hogs) {}
    explicit CoRunner(Kind other) : kind(other) {}
    bool operator==(const CoRunner&) const = default;

    Kind kind = Kind::hogs;
    Pattern pattern = Pattern::read;
};

// The hogs' pattern, "beside" or "running".
std::string_view name_of(const CoRunner& co_runner);

struct Trial {
    std::optional<CoRunner> co_runner; // nothing: alone
    std::vector<double> seconds;       // two or more
    Rate co_runner_rate = 0;           // all of them together
    int exit_status = 0;               // of a run that failed

    [[nodiscard]] double mean() const;
    [[nodiscard]] double deviation() const;
    [[nodiscard]] double longest() const;
};

struct Slowdown {
    double mean = 0; // 0.1: a tenth longer than alone
    // With 95% confidence, repeating both trials would not give more than mean + margin.
    double margin = 0;
};

Slowdown slowdown(const Trial& trial, const Trial& alone);

const Trial& slowest(const std::vector<Trial>& trials);

} // namespace memweir
