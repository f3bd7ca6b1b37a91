// SPDX-License-Identifier: GPL-2.0-only
// Running the user's program.  No shell takes part: the words go to it as they are.
#pragma once

#include "base/cpu_list.h"
#include "base/units.h"

namespace memweir {

// Replaces this process; returns only by throwing.
[[noreturn]] void execute(const std::vector<std::string>& command);

// Runs it on `cpus`, and returns how long it took.  Its input is empty, and its output goes to
// our stderr or nowhere.  Throws if it fails; an interrupt kills its process group and throws.
Nanoseconds time_command(const std::vector<std::string>& command, const CpuList& cpus,
                         bool show_output);

} // namespace memweir
