// SPDX-License-Identifier: GPL-2.0-only
// What verify's text and its page have in common.
#pragma once

#include "tuning/verify.h"

namespace memweir {

struct Row {
    std::string condition;
    std::string co_runner; // "none" if it is alone
    const Trial& trial;
    int colour; // as in BarChart

    [[nodiscard]] std::string label() const
    {
        return trial.co_runner ? condition + ": " + co_runner : condition;
    }
};

std::vector<Row> rows_of(const Verification& result);
// With deadlines, the trials come once for each.
Sheet trials_table(const Verification& result);
// A sentence for each thread that leads steps.  Not yet printable.
std::vector<std::string> judged_threads(const Verification& result);
// The first of those in the regulated trials.
Sheet late_steps(const Verification& result, std::size_t most);
// To follow a verdict.
std::string overdue_warning(std::uint64_t count);

} // namespace memweir
