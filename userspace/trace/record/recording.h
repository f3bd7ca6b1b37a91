// SPDX-License-Identifier: GPL-2.0-only
// Application events in a recording: on the way in, on the way out, and in the report.
#pragma once

#include "trace/analyse/analysis.h"
#include "trace/record/recorder.h"

namespace memweir::app {

// Events of every instrumented program whose rings we may read.
std::unique_ptr<trace::Source> make_source();

// Adds the recording's application events to those that `reader` gives.  `binaries` are
// unstripped files, for the programs whose names the recording lacks.
void attach(trace::Reader& reader, const std::vector<std::string>& binaries);

// Scopes that overran their deadline, and where the time went.
std::unique_ptr<trace::Analysis> analyse_deadlines(const trace::Reader& reader);

} // namespace memweir::app
