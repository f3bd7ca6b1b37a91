// SPDX-License-Identifier: GPL-2.0-only
// Everything that can be set, from the module's table in memweir_settings.h.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memweir {

struct Knob {
    enum class Kind { limit, event, microseconds, time_limit, count, toggle, sharing };
    enum Owner : unsigned { machine = 1, cpu = 2, group = 4 };

    std::string key;  // in a configuration
    std::string file; // in sysfs; below cpuN/ or groups/N/ if it is theirs
    unsigned owners;
    Kind kind;
    std::uint64_t least;
    std::uint64_t most;
    std::uint64_t initial;
    std::string_view help;
    std::string option{}; // of "set"

    [[nodiscard]] bool is_for(Owner owner) const { return (owners & owner) != 0; }
};

// With values from parse_knob().
using KnobValues = std::vector<std::pair<const Knob*, std::string>>;

std::span<const Knob> all_knobs();
const Knob* find_knob(std::string_view key);
// For keys that are written in the source.
const Knob& knob(std::string_view key);

// The knobs of reads, or of write-backs.
struct Direction {
    std::string_view name;
    const Knob& limit;
    const Knob& protected_limit;
    const Knob& event;
    const Knob& bytes_per_event;
};
const std::array<Direction, 2>& directions();
// Null for a knob that belongs to neither.
const Direction* direction_of(const Knob& knob);

// What a group's knob has until it is set.
std::string idle_value(const Knob& knob);

// What a knob of the machine had when the module was loaded with `parameter`.
std::string loaded_value(const Knob& knob, const std::optional<std::string>& parameter);

// From what a user writes to what sysfs takes.  Throws UsageError.  An event's name stays as it
// is, because its code depends on the CPU.
std::string parse_knob(const Knob& knob, std::string_view text);
// The reverse, with no rounding.
std::string format_knob(const Knob& knob, const std::string& value);

} // namespace memweir
