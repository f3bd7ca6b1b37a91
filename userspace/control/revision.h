// SPDX-License-Identifier: GPL-2.0-only
// Changes some keys of a configuration file, and leaves every other byte as it is.
#pragma once

#include "control/configuration.h"

#include <functional>

namespace memweir {

struct Revision {
    // What the file is to say.  Nothing is written for a value that it has already, nor for a limit
    // of "max" or an idle group that it leaves out.
    Settings settings{};
    // What it is to say nothing of.  The values do not matter.
    Settings removed{};
    // Is given the file's findings.  One that it resets is removed.
    std::function<void(Findings&)> note = [](Findings&) {};
    // What cpus = "all" stands for: Module::cpus().
    CpuList all_cpus{};
};

// For the start of a long run: throws if revise_file() would refuse `path` now.  A file that is not
// there, an empty one, a pipe and a device give an empty configuration.
Configuration read_for_revision(const std::string& path);

// Reads the file afresh, or begins one, and replaces it in one step.  If it throws, the file is as
// it was.
void revise_file(const std::string& path, const Revision& revision);

// The same for a text, which may be empty.  `name` is for errors.
std::string revised(std::string_view text, const std::string& name, const Revision& revision,
                    const Locator& locator = {});

} // namespace memweir
