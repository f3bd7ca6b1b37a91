// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "tuning/plan.h"
#include "tuning/step_watcher.h"

namespace memweir::cli {

// The scopes of instrumented programs from now on, and of a subject that runs in a container.
// Empty in a build without tracing.
ScopeSource live_scopes(const BenchPlan& plan);

} // namespace memweir::cli
