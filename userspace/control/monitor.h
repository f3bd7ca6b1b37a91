// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "control/frame.h"
#include "control/request.h"

#include <optional>

namespace memweir {

// Has the module count and sample on `cpus` for as long as it lives, and makes frames of that.
class Monitor {
public:
    Monitor(const Module& module, CpuList cpus);
    ~Monitor();

    // What cannot be shown, and why: without root, only what the module counts anyway.
    [[nodiscard]] const std::vector<std::string>& gaps() const { return gaps_; }

    // Frames get their `cgroups`, which costs a read of /proc for each process.
    void rank_cgroups(bool on) { tally_.find_cgroup = on ? cgroup_of : nullptr; }

    // Call at least this often, or samples are lost.
    static constexpr Nanoseconds collect_interval = 50 * millisecond;
    void collect();

    // All since the last frame.
    Frame next_frame();

private:
    const Module& module_;
    CpuList cpus_;
    std::optional<Request> request_;
    std::vector<std::string> gaps_;
    std::optional<SampleStream> samples_;
    DramMeter dram_;
    ProcessTally tally_;
    Status last_;
    Nanoseconds start_ = 0;
    Nanoseconds last_time_ = 0;
};

} // namespace memweir
