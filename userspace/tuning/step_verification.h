// SPDX-License-Identifier: GPL-2.0-only
// The result of "verify" for deadlines.
#pragma once

#include "tuning/deadlines.h"
#include "tuning/report.h"

namespace memweir {

struct StepVerification : Setup, Trials<StepTrial> {
    Targets targets;

    [[nodiscard]] bool met() const;
    // One sentence.
    [[nodiscard]] std::string verdict() const;
};

class Table;
Table trials_table(const StepVerification& verification);
std::string verification_page(const StepVerification& verification);

} // namespace memweir
