// SPDX-License-Identifier: GPL-2.0-only
// Settings that the module accepts, but that are unlikely to do what the user wants.
#pragma once

#include "base/machine.h"
#include "control/settings.h"

namespace memweir {

// `settings` holds both limits of every CPU.  `bandwidth` is what "calibrate" found.
std::vector<std::string> advise(const Settings& settings, std::optional<Rate> bandwidth,
                                CpuList (*siblings_of)(unsigned cpu) = smt_siblings);

// One line for each CPU whose settings are not in force.
std::vector<std::string> faults(const Module& module, const CpuList& cpus);

} // namespace memweir
