// SPDX-License-Identifier: GPL-2.0-only
// What "dt check" and "dt fix" print, as text or JSON.
#pragma once

#include "board/dt/coverage.h"
#include "board/dt/repair.h"
#include "output/sheet.h"

namespace memweir::dt {

// `advice` is that of advice_for().
std::string render(const Tree& tree, const Coverage& coverage, const std::string& advice,
                   Form form);

// `written` is the file that has the repair, if any.
std::string render(const Repair& repair, bool overlay, const std::optional<std::string>& written,
                   Form form);

} // namespace memweir::dt
