// SPDX-License-Identifier: GPL-2.0-only
// The self-test's checks, for people and for programs.
#pragma once

#include "board/selftest/check.h"
#include "output/json.h"

namespace memweir::selftest {

std::string report_text(const Check& check);
// With a description of the machine.
Json report_json(const std::vector<Check>& checks, const CpuList& cpus,
                 std::string_view tool_version);

} // namespace memweir::selftest
