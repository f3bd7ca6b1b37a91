// SPDX-License-Identifier: GPL-2.0-only
// Several tracepoints on several CPUs, live, in the order of time.  It needs Linux 4.1.
#pragma once

#include "base/cpu_list.h"
#include "base/file.h"
#include "base/units.h"
#include "perf/ring.h"
#include "perf/tracepoint.h"

#include <deque>

namespace memweir {

class EventStream {
public:
    struct Source {
        Format format;
        std::string filter; // as in tracefs; empty for none
    };
    struct Event {
        Nanoseconds time; // CLOCK_MONOTONIC
        std::size_t source;
        unsigned cpu;
        int own_tid; // of the task that runs there, in our PID namespace; or 0
        std::string raw;
    };

    // The first source has no filter.  Throws SystemError.
    EventStream(const std::vector<Source>& sources, const CpuList& cpus);

    // Those up to `horizon`.  Later ones are kept for the next call.
    std::vector<Event> take(Nanoseconds horizon);
    // Whether a ring has been full since the last discard().
    [[nodiscard]] bool lost() const { return lost_; }
    void discard();

private:
    std::vector<unsigned> ids_;
    std::deque<Ring> rings_;
    std::vector<UniqueFd> events_;
    std::vector<Event> waiting_;
    bool lost_ = false;
};

} // namespace memweir
