// SPDX-License-Identifier: GPL-2.0-only
// Runs traffic on CPUs and measures it by its own count of lines.
#pragma once

#include "base/cpu_list.h"
#include "measure/traffic.h"

#include <memory>
#include <optional>

namespace memweir {

struct LoadPlan {
    Pattern pattern = Pattern::read;
    std::optional<Bytes> size{}; // of each CPU's buffer
    // The load ends with whichever of these two comes first, or else when it is stopped.
    std::optional<Nanoseconds> duration{};
    std::optional<Bytes> work{};
    Rate pace = unlimited;
    // Traffic runs for this long before it is counted.
    Nanoseconds lead_in = 0;
};

struct LoadResult {
    std::optional<unsigned> cpu;
    Bytes size = 0;
    unsigned line_size = 0;
    Bytes bytes = 0;
    Nanoseconds elapsed = 0;

    [[nodiscard]] Rate rate() const { return rate_of(bytes, elapsed); }
};

// In the calling thread, which it moves to `cpu` if one is given.  An interrupt ends it early.
LoadResult run_load(const LoadPlan& plan, std::optional<unsigned> cpu);

// Throws unless a buffer for each of `cpus` fits, with all the others, in the memory that is free.
void require_memory(Pattern pattern, std::optional<Bytes> size, const CpuList& cpus);

// One thread on each CPU.
class LoadGroup {
public:
    // Returns once all buffers are warm, which is when all threads start to count.
    LoadGroup(const LoadPlan& plan, const CpuList& cpus);
    ~LoadGroup();

    // Bytes so far, over all CPUs.
    [[nodiscard]] Bytes progress() const;

    // Call one of these, once.
    std::vector<LoadResult> wait();
    std::vector<LoadResult> stop();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace memweir
