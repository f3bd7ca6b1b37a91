// SPDX-License-Identifier: GPL-2.0-only
// Application events on their way out of a recording.
#pragma once

#include "trace/format/reader.h"

namespace memweir::app {

// Adds them to those that `reader` gives.  `binaries` are unstripped files, for the programs whose
// names the recording lacks.
void attach(trace::Reader& reader, const std::vector<std::string>& binaries);

} // namespace memweir::app
