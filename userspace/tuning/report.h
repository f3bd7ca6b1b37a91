// SPDX-License-Identifier: GPL-2.0-only
// What tune and verify found, for people and for programs.
#pragma once

#include "tuning/tune.h"
#include "tuning/verify.h"

namespace memweir {

std::string report_text(const Tuning& tuning);
Json report_json(const Tuning& tuning);

std::string report_text(const Verification& result);
Json report_json(const Verification& result);
// One page that loads nothing and runs no script.
std::string report_page(const Verification& result, std::string_view tool_version);

} // namespace memweir
