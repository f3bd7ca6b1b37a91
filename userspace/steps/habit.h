// SPDX-License-Identifier: GPL-2.0-only
// Which of a thread's sleeps is its wait for new work.  All others are waits in mid-step.
#pragma once

#include "base/units.h"

#include <optional>
#include <set>
#include <span>

namespace memweir {

struct Wake {
    // A reply is from a thread that this one has called, directly or not.
    enum class Source { timer, interrupt, call, reply };

    Source source = Source::interrupt;
    Nanoseconds release = 0; // the timer's expiry, the interrupt's entry, or the call
    Nanoseconds asked = 0;   // the same, on the timer's own clock
    Nanoseconds slept = 0;   // until the release; -1 if its sleep was not seen
    bool absolute = false;   // a timer that was set for a time, and not for a length
    int caller = 0;
    bool called_again = false; // by the last caller, which has not slept since
};

struct Habit {
    Wake::Source source = Wake::Source::timer;
    Nanoseconds idle = 0;   // the usual length of that wait
    Nanoseconds period = 0; // 0: it has none
    // A release of a timer that keeps that period to the nanosecond.
    std::optional<Nanoseconds> anchor{};
    bool naps = false;    // it also has short waits for that source
    bool unclear = false; // it has no period, and waits that might be either kind
    std::set<int> callers{};
    Nanoseconds pause = 0; // the longest that it usually waits in mid-step

    [[nodiscard]] bool is_long(const Wake& wake) const
    {
        return wake.slept < 0 || wake.slept >= idle / 2;
    }
    // As a wait in mid-step.
    [[nodiscard]] bool is_strange(const Wake& wake) const
    {
        return is_long(wake) && wake.slept >= 2 * pause;
    }
    // `last` is the last one that did.  In doubt it does not, which errs high.
    [[nodiscard]] bool begins(const Wake& wake, const std::optional<Wake>& last) const;
    [[nodiscard]] bool is_on_time(const Wake& wake, const std::optional<Wake>& last) const;
};

// From a thread's wake-ups, in order.  Nothing if they are too few.
std::optional<Habit> learn_habit(std::span<const Wake> wakes);

} // namespace memweir
