// SPDX-License-Identifier: GPL-2.0-only
// Why the module refuses settings: found beforehand where that is possible, or from its errno.
#pragma once

#include "base/error.h"
#include "control/settings.h"

namespace memweir {

// `before` with `changes`.  Throws if the module is sure to refuse that.
Settings check_changes(const Module& module, const Settings& before, const Settings& changes);

// `setting` is the one that was refused, or null for a whole request.
Error explain_refusal(const Setting* setting, const Settings& after, const SystemError& error);

// What the module will show for it.
std::string resolved_value(const Setting& setting);

} // namespace memweir
