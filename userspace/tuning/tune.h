// SPDX-License-Identifier: GPL-2.0-only
// Finds the settings that meet a target and leave the co-runners the most.
#pragma once

#include "tuning/bench.h"
#include "tuning/search.h"

namespace memweir {

// What the search may change.
struct Means {
    bool limits = true;
    bool period = true;
    bool protection = true;
};

struct Tuning {
    enum class Outcome { found, not_needed, too_noisy, impossible };

    BenchPlan plan; // with its CPUs
    Score alone{};
    Score contended{}; // beside the worst co-runner
    Outcome outcome = Outcome::impossible;
    std::string verdict{};
    std::optional<Attempt> best{};    // nothing unless the target is met
    std::optional<Attempt> closest{}; // or else this, if anything was tried
    std::vector<Attempt> alternatives{};
    std::size_t trials = 0;
};

Tuning tune(Bench& bench, Means means);

// New settings take the place of those in the file `path`, so they must keep the deadlines that
// it has: adds those to `target`.  Throws if they cannot be kept.
void keep_earlier(Target& target, const Findings& earlier, const std::string& path, bool forget,
                  const Progress& progress);

// The text of the file `path`, with the choice of `tuning`.  Nothing if there is none.
std::optional<std::string> tuned_configuration(const Tuning& tuning, const Module& module,
                                               const std::string& path, const Progress& progress);

} // namespace memweir
