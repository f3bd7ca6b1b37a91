// SPDX-License-Identifier: GPL-2.0-only
// A perf counter of our own, which needs no module.
#pragma once

#include "base/file.h"
#include "perf/event.h"

namespace memweir {

class Counter {
public:
    // Counts the calling thread while it is on `cpu`, in every mode.  Throws SystemError.
    Counter(EventCode event, unsigned cpu);

    [[nodiscard]] std::uint64_t read() const;

private:
    UniqueFd fd_;
};

} // namespace memweir
