// SPDX-License-Identifier: GPL-2.0-only
// The result of "verify".
#pragma once

#include "tuning/bench.h"
#include "tuning/conditions.h"

namespace memweir {

struct Verification {
    BenchPlan plan;
    double target = 0;
    Settings settings; // all of them, as they were in the regulated trials
    Conditions conditions;
    Trial alone;
    std::vector<Trial> contended;
    std::vector<Trial> regulated;

    struct Row {
        std::string_view condition; // "alone", "contended" or "regulated"
        const Trial& trial;
        Slowdown slowdown;
    };
    [[nodiscard]] std::vector<Row> rows() const;
    [[nodiscard]] bool met() const;
    // One sentence.
    [[nodiscard]] std::string verdict() const;
};

class Table;
Table trials_table(const Verification& verification);

// One page that loads nothing and runs no script.
std::string verification_page(const Verification& verification);

} // namespace memweir
