// SPDX-License-Identifier: GPL-2.0-only
// The result of "verify" for the time of whole runs.
#pragma once

#include "tuning/report.h"

namespace memweir {

struct Verification : Setup, Trials<Trial> {
    double target = 0;

    [[nodiscard]] bool met() const;
    // One sentence.
    [[nodiscard]] std::string verdict() const;
};

class Table;
Table trials_table(const Verification& verification);
std::string verification_page(const Verification& verification);

} // namespace memweir
