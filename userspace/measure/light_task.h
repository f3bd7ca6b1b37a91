// SPDX-License-Identifier: GPL-2.0-only
// A stand-in for a shell or a logger: it reads 16 KiB every 5 ms at normal priority, and times
// itself.  It is a process, as a thread could not be in another cgroup or cpuset than ours.
#pragma once

#include "base/cpu_list.h"
#include "base/units.h"

#include <memory>
#include <optional>
#include <string>

namespace memweir {

class LightTask {
public:
    // Returns once its buffer is warm.  With the `folder` of a cgroup, it runs there or below, on
    // any of `cpus`; else on the last of them.  It forks, so start it before other threads.
    LightTask(const CpuList& cpus, const std::string& folder, std::optional<Bytes> size);
    ~LightTask();

    // Forgets the steps so far.
    void restart();
    // The longest time from when a step was due to its end, or to now.  Nothing if it could not be
    // placed, or has been killed.
    std::optional<Nanoseconds> longest_hold();

    [[nodiscard]] int pid() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace memweir
