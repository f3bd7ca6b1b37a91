// SPDX-License-Identifier: GPL-2.0-only
// Values for any number of knobs: what the module has, or what it is to be given.
#pragma once

#include "base/cpu_list.h"
#include "base/units.h"
#include "control/cgroup.h"
#include "control/knob.h"

#include <map>
#include <tuple>

namespace memweir {

class Module;

struct Setting {
    const Knob* knob = nullptr;
    unsigned cpu = 0;    // 0 unless it is a CPU's
    std::string value;   // as in sysfs
    std::string origin;  // "FILE:LINE: KEY", if it came from a file
    std::string group{}; // the path, if it is a group's

    // In sysfs; a group's is "group/...", as in a request.
    [[nodiscard]] std::string file() const;
    // For messages: "CPU 1", "group /batch", or empty.
    [[nodiscard]] std::string owner() const;
};

class Settings {
public:
    using Map = std::map<std::tuple<std::string, unsigned, const Knob*>, Setting>;

    Settings();
    Settings(const Settings& other);
    Settings& operator=(const Settings& other);
    ~Settings();

    void put(const Setting& setting);
    // `value` comes from parse_knob().  Resolves an event's name for each CPU, and so may throw
    // UsageError.  A knob that is not per CPU ignores `cpus`.
    void put(const Knob& knob, const CpuList& cpus, const std::string& value,
             const std::string& origin = {});
    void put(const Knob& knob, const Group& group, const std::string& value,
             const std::string& origin = {});
    void put_limit(const Knob& knob, const CpuList& cpus, Rate limit);
    void put_limit(const Knob& knob, const Group& group, Rate limit);
    // No limit of any kind.
    void put_unlimited(const CpuList& cpus);
    // Nothing at all, which is how a group is removed.
    void put_idle(const Group& group);
    void merge(const Settings& newer);

    [[nodiscard]] const Setting* find(const Knob& knob, unsigned cpu = 0) const;
    // These two need the setting to be there.
    [[nodiscard]] const std::string& value(const Knob& knob, unsigned cpu = 0) const;
    [[nodiscard]] std::uint64_t number(const Knob& knob, unsigned cpu = 0) const;
    // A group's that is not there is idle: no limit, or off.
    [[nodiscard]] std::string value(const Knob& knob, const Group& group) const;
    [[nodiscard]] std::uint64_t number(const Knob& knob, const Group& group) const;
    [[nodiscard]] bool idle(const Group& group) const;

    // The machine's and the CPUs' come first, then each group's.
    [[nodiscard]] const Map& all() const { return settings_; }
    // Those that have a setting of their own.
    [[nodiscard]] CpuList cpus() const;
    [[nodiscard]] std::vector<Group> groups() const;

private:
    Map settings_;
};

// The administrator's: every knob of every CPU and group, whatever requests lie over them.
Settings read_settings(const Module& module);

// A knob of the machine, with its module parameter or else its default.
Setting as_loaded(const Knob& knob, const Module& module);

// The changes that lift every limit of `present`, and turn all its protection off.
Settings unregulated(const Settings& present);

// The event that "default" stands for on this CPU.
std::string default_event(const Knob& event_knob, unsigned cpu);

struct CoreEvent {
    std::string name; // as in sysfs
    std::uint64_t bytes = 0;

    bool operator==(const CoreEvent&) const = default;
};

// What `settings` have the CPU count, or else its default.
CoreEvent core_event(const Settings& settings, const Direction& direction, unsigned cpu);

} // namespace memweir
