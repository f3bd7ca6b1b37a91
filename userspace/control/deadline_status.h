// SPDX-License-Identifier: GPL-2.0-only
// What the module has counted of the deadlines that it watches, for "status" and "top".
#pragma once

#include "control/watches.h"
#include "output/sheet.h"

namespace memweir {

struct DeadlineStatus {
    struct Bin {
        std::optional<Nanoseconds> up_to; // the last has no bound
        std::uint64_t steps = 0;
    };

    Watched watched;
    std::string state{};
    bool alarm = false; // a miss or a loss, since it was applied
    std::uint64_t steps = 0;
    std::uint64_t missed = 0;
    std::uint64_t losses = 0;
    Nanoseconds period = 0;
    Nanoseconds worst = 0;
    Nanoseconds total = 0; // of the steps in the histogram
    std::vector<Bin> histogram{};
};

using Deadlines = std::vector<DeadlineStatus>;

// By name.
Deadlines read_deadlines(const Module& module);

Sheet deadline_sheet(const Deadlines& deadlines);
Sheet deadline_table(const Deadlines& deadlines);
std::string deadline_metrics(const Deadlines& deadlines);

// Why it cannot be said that the deadline is kept; nothing if it can, or no thread has come yet.
std::optional<std::string> lapse_of(const DeadlineStatus& deadline);

} // namespace memweir
