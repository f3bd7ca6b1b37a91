// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "tuning/step_watcher.h"

namespace memweir::cli {

// The scopes of instrumented programs from now on.  Empty where there can be none.
ScopeSource live_scopes();

} // namespace memweir::cli
