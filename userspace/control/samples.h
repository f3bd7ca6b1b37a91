// SPDX-License-Identifier: GPL-2.0-only
// The module's overflow samples, live, through perf.  Unlike a tracefs instance, perf's
// descriptors leave nothing behind when we are killed, and exist on 3.x kernels.
#pragma once

#include "base/cpu_list.h"
#include "base/units.h"

#include <memory>

namespace memweir {

struct Sample {
    unsigned cpu = 0;
    bool write = false;
    int pid = 0;
    int tgid = 0;
    std::string comm;
    Bytes bytes = 0;
};

class SampleStream {
public:
    explicit SampleStream(const CpuList& cpus);
    ~SampleStream();

    // Those that have arrived since the last call.
    std::vector<Sample> drain();
    // Samples that found the buffer full, since the last call.
    std::uint64_t take_lost();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace memweir
