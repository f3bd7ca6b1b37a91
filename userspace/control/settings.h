// SPDX-License-Identifier: GPL-2.0-only
// Values for any number of knobs: what the module has, or what it is to be given.
#pragma once

#include "base/cpu_list.h"
#include "base/units.h"
#include "control/knob.h"

#include <map>

namespace memweir {

class Module;

struct Setting {
    const Knob* knob = nullptr;
    unsigned cpu = 0;   // 0 for a knob that is not per CPU
    std::string value;  // as in sysfs
    std::string origin; // "FILE:LINE: KEY", if it came from a file

    [[nodiscard]] std::string file() const;
};

class Settings {
public:
    using Map = std::map<std::pair<unsigned, const Knob*>, Setting>;

    Settings();
    Settings(const Settings& other);
    Settings& operator=(const Settings& other);
    ~Settings();

    void put(const Setting& setting);
    // `value` comes from parse_knob().  Resolves an event's name for each CPU, and so may throw
    // UsageError.  A knob that is not per CPU ignores `cpus`.
    void put(const Knob& knob, const CpuList& cpus, const std::string& value,
             const std::string& origin = {});
    void put_limit(const Knob& knob, const CpuList& cpus, Rate limit);
    // No limit of any kind.
    void put_unlimited(const CpuList& cpus);
    void merge(const Settings& newer);

    [[nodiscard]] const Setting* find(const Knob& knob, unsigned cpu = 0) const;
    // These two need the setting to be there.
    [[nodiscard]] const std::string& value(const Knob& knob, unsigned cpu = 0) const;
    [[nodiscard]] std::uint64_t number(const Knob& knob, unsigned cpu = 0) const;

    [[nodiscard]] const Map& all() const { return settings_; }
    // Those that have a setting of their own.
    [[nodiscard]] CpuList cpus() const;

private:
    Map settings_;
};

// Every knob of every CPU.
Settings read_settings(const Module& module);

// The event that "default" stands for on this CPU.
std::string default_event(const Knob& event_knob, unsigned cpu);

} // namespace memweir
