// SPDX-License-Identifier: GPL-2.0-only
// The search for one limit that keeps a slowdown, apart from any machine.
#pragma once

#include "tuning/trial.h"

#include <functional>

namespace memweir {

struct SearchProblem {
    double target = 0;
    Rate lowest = 0; // that the module accepts
    std::size_t co_runners = 1;
    Trial alone;
    std::vector<Trial> contended; // one for each co-runner
    std::function<Trial(CoRunner co_runner, Rate limit)> measure;
};

struct SearchResult {
    enum class Outcome { found, not_needed, too_noisy, impossible };

    Outcome outcome = Outcome::found;
    Rate limit = unlimited;
    Trial worst; // the slowest trial at that limit
};

// Down to a round number of MiB or, where those are too coarse, KiB.
Rate round_rate(double mib);

// Whether a trial leaves room for noise, and a tenth of the target for drift.
bool safely_within(const Slowdown& slowdown, double target);

// The largest limit, to 5%, at which every co-runner is safely within the target.
SearchResult search_limit(const SearchProblem& problem);

} // namespace memweir
