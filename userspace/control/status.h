// SPDX-License-Identifier: GPL-2.0-only
// What the module has counted, at one moment.
#pragma once

#include "control/settings.h"

namespace memweir {

struct CounterStatus {
    Rate limit = unlimited;
    Rate protected_limit = unlimited;
    Rate min_limit = 0;
    std::string event;
    bool exclude_kernel = false;
    std::uint64_t bytes_per_event = 0;
    std::uint64_t events = 0;
    std::uint64_t max_window = 0;
    std::uint64_t escaped = 0;
    std::uint64_t reclaimed = 0;
};

struct CpuStatus {
    unsigned cpu = 0;
    Nanoseconds time = 0; // when it was read
    std::string state;
    std::string fault; // empty if there is none
    std::string mode;
    bool monitor = false;
    std::uint64_t holds = 0;
    std::uint64_t held_us = 0;
    std::uint64_t irq_holds = 0;
    std::uint64_t irq_held_us = 0;
    std::uint64_t interrupts = 0;
    std::array<CounterStatus, 2> counters; // as in directions()
};

struct Status {
    Settings global;
    std::uint64_t protectors = 0;
    std::vector<CpuStatus> cpus;
};

Status read_status(const Module& module, const CpuList& cpus);

// In Prometheus's text format.
std::string format_metrics(const Status& status);

} // namespace memweir
