// SPDX-License-Identifier: GPL-2.0-only
// Timings of the user's program under one condition, and what can be concluded from them.
#pragma once

#include "tuning/traffic.h"

#include <optional>
#include <vector>

namespace memweir {

struct Trial {
    std::optional<Pattern> co_runner; // nothing: alone
    std::vector<double> seconds;      // two or more
    Rate co_runner_rate = 0;          // all of them together, by their own count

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
