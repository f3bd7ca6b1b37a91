// SPDX-License-Identifier: GPL-2.0-only
// One promise, tried on this board.
#pragma once

#include "base/cpu_list.h"
#include "base/units.h"

#include <optional>

namespace memweir::selftest {

// None of its text names a user, a task or a path, so it can be sent to strangers.
struct Check {
    std::string promise;
    std::string variant; // "read", "fifo"; may be empty
    CpuList cpus;
    std::string verdict = "ok"; // or "skipped", or the fault's name
    std::string finding{};
    std::string cure{};
    std::vector<std::pair<std::string, double>> figures{};

    [[nodiscard]] bool failed() const { return verdict != "ok" && verdict != "skipped"; }
};

struct Plan {
    CpuList cpus;
    std::optional<Bytes> size;
    Nanoseconds duration = second; // of each measurement
    bool disturb = false;          // see begin_experiment()
};

} // namespace memweir::selftest
