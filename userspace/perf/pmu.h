// SPDX-License-Identifier: GPL-2.0-only
// A PMU as sysfs describes it, in its events/ and format/ folders.
#pragma once

#include "perf/event.h"

namespace memweir {

class Pmu {
public:
    static constexpr const char* sysfs_root = "/sys/bus/event_source/devices";

    static std::vector<Pmu> all(const std::string& root = sysfs_root);
    // The core's own.
    static std::optional<Pmu> of(unsigned cpu, const std::string& root = sysfs_root);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::uint32_t type() const;
    // Empty if it has no such file.
    [[nodiscard]] std::string value(const std::string& file) const;

    // Takes "l2d_cache_refill" or "event=0x2e,umask=0x41", bare or as "PMU/.../".
    [[nodiscard]] std::optional<EventCode> encode(std::string_view text) const;
    [[nodiscard]] std::vector<NamedEvent> events() const;

private:
    [[nodiscard]] std::optional<EventCode> encode_terms(std::string_view terms) const;

    std::string name_;
    std::string path_;
};

} // namespace memweir
