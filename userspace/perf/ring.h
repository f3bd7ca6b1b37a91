// SPDX-License-Identifier: GPL-2.0-only
// The records of one perf event on one CPU.
#pragma once

#include "base/units.h"
#include "perf/counter.h"

#include <linux/perf_event.h>
#include <span>
#include <string>

namespace memweir {

class Ring {
public:
    // 3,000 samples: a fifth of a second of a core that moves 16 GB/s.
    static constexpr std::size_t usual_bytes = 256 * KiB;

    // `bytes` is a power of two.  `members` count in a group with it.  Throws SystemError.
    Ring(const perf_event_attr& attr, unsigned cpu, std::size_t bytes = usual_bytes,
         std::span<const perf_event_attr> members = {}, int pid = every_task);
    ~Ring();
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;

    [[nodiscard]] unsigned cpu() const { return cpu_; }
    [[nodiscard]] int fd() const { return event_.get(); }

    // Whole records, with the wrap undone.
    std::string take();

private:
    unsigned cpu_;
    std::size_t page_;
    std::size_t bytes_;
    UniqueFd event_;
    perf_event_mmap_page* header_ = nullptr;
    std::vector<UniqueFd> members_;
};

// Each of the records that take() gave.
std::vector<std::string_view> split_records(std::string_view records);

} // namespace memweir
