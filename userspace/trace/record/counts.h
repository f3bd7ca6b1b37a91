// SPDX-License-Identifier: GPL-2.0-only
// The PMU's counts for each turn of a task on a CPU.  They tell a step that did more from one
// that was slowed down.  The counters are read at each switch, and raise no interrupt.
#pragma once

#include "trace/record/recorder.h"

namespace memweir::trace {

// It leaves out the CPUs that cannot count instructions.
std::unique_ptr<Source> capture_counts();

} // namespace memweir::trace
