// SPDX-License-Identifier: GPL-2.0-only
// The records of one perf event on one CPU.
#pragma once

#include <string>

struct perf_event_attr;
struct perf_event_mmap_page;

namespace memweir {

class Ring {
public:
    // Throws SystemError.
    Ring(const perf_event_attr& attr, unsigned cpu);
    ~Ring();
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;

    [[nodiscard]] unsigned cpu() const { return cpu_; }

    // Whole records, with the wrap undone.
    std::string take();

private:
    unsigned cpu_;
    std::size_t page_;
    perf_event_mmap_page* header_ = nullptr;
};

} // namespace memweir
