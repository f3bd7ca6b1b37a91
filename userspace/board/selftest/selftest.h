// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "board/selftest/check.h"

#include <functional>

namespace memweir::selftest {

// Tries every promise, as the module's experiment, and hands over each result as it comes.
void run(const Plan& plan, const std::function<void(const Check&)>& report);

} // namespace memweir::selftest
