// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "control/frame.h"
#include "control/transaction.h"

#include <optional>

namespace memweir {

// Has the module count and sample on `cpus` for as long as it lives, and makes frames of that.
class Monitor {
public:
    Monitor(Module& module, CpuList cpus);
    ~Monitor();

    // What cannot be shown, and why: without root, only what the module counts anyway.
    [[nodiscard]] const std::vector<std::string>& gaps() const { return gaps_; }

    // Call at least this often, or samples are lost.
    static constexpr Nanoseconds collect_interval = 50 * millisecond;
    void collect();

    // All since the last frame.
    Frame next_frame();

private:
    Module& module_;
    CpuList cpus_;
    TemporarySettings settings_;
    std::vector<std::string> gaps_;
    std::optional<SampleStream> samples_;
    ProcessTally tally_;
    Status last_;
    Nanoseconds start_ = 0;
    Nanoseconds last_time_ = 0;
};

} // namespace memweir
