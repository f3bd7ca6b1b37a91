// SPDX-License-Identifier: GPL-2.0-only
// A step runs from its release until the work that the release set off is done: see docs/steps.md.
#pragma once

#include "base/units.h"

#include <functional>
#include <string>
#include <vector>

namespace memweir {

struct StepThread {
    static constexpr int sched_deadline = 100;

    int tid = 0;
    std::string name;
    int priority = 0; // its own: 1 to 99 or sched_deadline; 0 for a normal or a kernel thread
};

struct Member : StepThread {
    int caller = 0;       // the member that woke it
    bool awaited = false; // its work counts, or one whose work counts went on from its wake-up
};

struct Step {
    std::size_t aim = 0; // which it was found for; 0 for a scope
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    std::vector<Member> members{}; // the leader first
    Nanoseconds period = 0;        // the leader's; 0 if it has none
    bool unclear = false;          // the leader's sleeps cannot be told from waits in mid-step
    bool finished = true;
    std::string scope{};      // empty if it is no deadline scope
    Nanoseconds deadline = 0; // a scope's own

    [[nodiscard]] Nanoseconds length() const { return end - begin; }
    [[nodiscard]] const Member& leader() const { return members.front(); }
};

// Which steps are wanted.
struct Aim {
    using Test = std::function<bool(const StepThread&)>;

    Test first;
    // With it, only the work of these threads counts.  Else that of the first does, and of
    // real-time members.
    Test last{};
    // A first thread that another wakes has a step of its own, and not a part in the other's.
    bool named = false;
};

// As much of it as the kernel keeps.
inline std::string thread_name(std::string_view name)
{
    return std::string(name.substr(0, 15));
}

// Of a name: whether a request to the module can hold it.
inline bool fits_a_line(std::string_view name)
{
    return name.find_first_of(std::string_view("\n\0", 2)) == std::string_view::npos;
}

// "sensor..actuator" gives both, and any other name no second.
inline std::pair<std::string, std::string> ends_of(std::string_view name)
{
    const std::size_t dots = name.find("..");
    return {std::string(name.substr(0, dots)),
            std::string(dots == std::string_view::npos ? "" : name.substr(dots + 2))};
}

} // namespace memweir
