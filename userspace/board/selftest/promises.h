// SPDX-License-Identifier: GPL-2.0-only
// The checks that need the module.  Each is judged by what its load measured for itself.
#pragma once

#include "board/selftest/check.h"
#include "control/request.h"
#include "measure/load.h"

namespace memweir::selftest {

class Promises {
public:
    // Lifts all limits and monitors for as long as it lives.
    Promises(const Module& module, const Plan& plan);

    std::vector<Check> accuracy(unsigned cpu);
    Check fifo(unsigned cpu);
    Check deadline(const CpuList& cpus);
    Check group(const CpuList& cpus);
    Check protection(unsigned cpu);
    Check bystander(unsigned cpu);
    Check cost(unsigned cpu);

private:
    // In place of the one before.
    void limit(const Knob& knob, const CpuList& cpus);
    [[nodiscard]] LoadPlan load(Pattern pattern) const;
    [[nodiscard]] Check judge_rate(Check check, Rate rate) const;

    const Module& module_;
    const Plan& plan_;
    Settings present_;
    Settings free_;
    Request experiment_;
    Rate limit_;
};

} // namespace memweir::selftest
