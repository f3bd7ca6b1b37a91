// SPDX-License-Identifier: GPL-2.0-only
// Application events on their way into a recording.
#pragma once

#include "trace/record/recorder.h"

namespace memweir::app {

// Events of every instrumented program whose rings we may read.
std::unique_ptr<trace::Source> make_source();

} // namespace memweir::app
