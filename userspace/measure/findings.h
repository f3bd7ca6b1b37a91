// SPDX-License-Identifier: GPL-2.0-only
// Puts what was measured in a user's configuration.
#pragma once

#include "control/revision.h"

namespace memweir {

// The text of the file `path`, changed only by `found` and by `note`.  If there is no such text,
// it begins with the administrator's settings.
std::string with_findings(const std::string& path, const Module& module, const Settings& found,
                          const std::function<void(Findings&)>& note);

} // namespace memweir
