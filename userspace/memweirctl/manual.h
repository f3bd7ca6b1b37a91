// SPDX-License-Identifier: GPL-2.0-only
// Man pages from the commands' own descriptions.  They are committed, for cross builds; a unit
// test keeps them current.
#pragma once

#include <string>
#include <vector>

namespace memweir::cli {

struct ManualPage {
    std::string file;
    std::string roff;
};

std::vector<ManualPage> manual_pages();

} // namespace memweir::cli
