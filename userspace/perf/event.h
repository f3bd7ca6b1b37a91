// SPDX-License-Identifier: GPL-2.0-only
// From the name of an event to its code, through libpfm4, sysfs or as a raw code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memweir {

// perf_event_attr's type and config.
struct EventCode {
    std::uint32_t type = 0;
    std::uint64_t config = 0;

    bool operator==(const EventCode&) const = default;
};

struct NamedEvent {
    std::string name;
    EventCode code;
    std::string source; // "libpfm4", the name of a PMU in sysfs, "perf" or "raw"
    std::string description;
};

// As the module spells it: "0x17" for a raw code, otherwise "0:0x3".
std::string spell_event(EventCode code);

// Takes "0x17", "r17" and "0:0x3"; gives nothing for anything else, "none" included.
std::optional<EventCode> parse_event_code(std::string_view text);

// Takes a code or a name.  Throws UsageError if no source knows it for this CPU.
NamedEvent resolve_event(std::string_view text, unsigned cpu);

std::vector<NamedEvent> list_events(unsigned cpu);

} // namespace memweir
