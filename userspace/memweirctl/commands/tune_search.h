// SPDX-License-Identifier: GPL-2.0-only
// The trials of "tune", and what it says of them.
#pragma once

#include "memweirctl/commands/bench_options.h"
#include "tuning/choice.h"

namespace memweir::cli {

// What the search may change.
struct Means {
    bool limits = true;
    bool period = true;
    bool protection = true;
};

struct Tuned {
    std::optional<Choice> choice; // nothing if none meets the target
    std::string text;
    Json json;
};

// `present` is the administrator's settings.
Tuned tune_slowdown(Module& module, const BenchPlan& plan, const Settings& present, double target,
                    Means means);
// It fills in the plan's CPUs.
Tuned tune_deadlines(Module& module, BenchPlan& plan, const Settings& present,
                     const Targets& targets, Means means);

} // namespace memweir::cli
