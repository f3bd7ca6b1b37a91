// SPDX-License-Identifier: GPL-2.0-only
// A perf counter whose overflow interrupts leave records.
#pragma once

#include "base/file.h"
#include "perf/event.h"

namespace memweir::doctor {

class Sampler {
public:
    // Counts the calling thread on `cpu`, once started.  Throws SystemError.
    Sampler(EventCode event, unsigned cpu, std::uint64_t period);
    ~Sampler();
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;

    void start();
    void stop();

    // Those whose handler ran on the counter's own CPU.
    [[nodiscard]] unsigned overflows() const;

private:
    unsigned cpu_;
    std::size_t page_size_;
    UniqueFd fd_;
    void* ring_ = nullptr;
};

} // namespace memweir::doctor
