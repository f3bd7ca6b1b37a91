// SPDX-License-Identifier: GPL-2.0-only
// What "status" shows to people.
#pragma once

#include "control/status.h"

namespace memweir::cli {

std::string status_text(const Status& status);

} // namespace memweir::cli
