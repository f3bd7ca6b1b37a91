// SPDX-License-Identifier: GPL-2.0-only
// Prints the events of instrumented programs as they come.
#pragma once

#include "output/sheet.h"

#include <functional>

namespace memweir::app {

struct Following {
    std::string path;                  // a folder of rings, or one file
    std::vector<std::string> binaries; // unstripped, for the names
    std::vector<std::string> names;    // of events, or tags; all if empty
    std::optional<unsigned> level;     // only log lines, from this level on
    std::optional<std::uint64_t> pid;
    bool once = false;
    bool remove_after_crash = false;
    Form form = Form::text; // JSON is a line for each event
    std::function<void(std::string_view)> print, warn;
};

// Until an interrupt, or until the program of that one file ends.
void follow(const Following& following);

} // namespace memweir::app
