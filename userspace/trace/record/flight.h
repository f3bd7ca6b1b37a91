// SPDX-License-Identifier: GPL-2.0-only
// Records to a file; or, as a flight recorder, saves only the time before something went wrong.
#pragma once

#include "trace/record/recorder.h"
#include "trace/record/watch.h"

namespace memweir::trace {

struct Filing {
    std::string path;                // "-" is stdout.  The files of misses get a number
    std::optional<Nanoseconds> last; // keep only this much, in memory
    Triggers triggers;               // with `misses` it saves each and goes on; else it stops
    std::size_t keep = 10;           // files of misses
    std::function<void(std::string_view)> remark, warn;
};

// As record().
std::optional<int> record_to_file(Plan plan, const Filing& filing);

} // namespace memweir::trace
