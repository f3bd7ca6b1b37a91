// SPDX-License-Identifier: GPL-2.0-only
#include "control/settings.h"

#include "base/text.h"
#include "control/module.h"
#include "perf/core.h"
#include "perf/event.h"

#include <stdexcept>

namespace memweir {
namespace {

std::string event_for_sysfs(const std::string& name, unsigned cpu)
{
    const std::string word = to_lower(name);
    return word == "none" || word == "default" ? word : spell_event(resolve_event(name, cpu).code);
}

} // namespace

std::string Setting::file() const
{
    return knob->per_cpu ? cpu_file(cpu, knob->file) : std::string(knob->file);
}

Settings::Settings() = default;
Settings::Settings(const Settings& other) = default;
Settings& Settings::operator=(const Settings& other) = default;
Settings::~Settings() = default;

void Settings::put(const Setting& setting)
{
    settings_[{setting.cpu, setting.knob}] = setting;
}

void Settings::put(const Knob& knob, const CpuList& cpus, const std::string& value,
                   const std::string& origin)
{
    for (const unsigned cpu : knob.per_cpu ? cpus : CpuList{0}) {
        const bool event = knob.kind == Knob::Kind::event;
        put({&knob, cpu, event ? event_for_sysfs(value, cpu) : value, origin});
    }
}

void Settings::put_limit(const Knob& knob, const CpuList& cpus, Rate limit)
{
    put(knob, cpus, limit == unlimited ? "max" : std::to_string(limit));
}

void Settings::put_unlimited(const CpuList& cpus)
{
    for (const Direction& direction : directions()) {
        put_limit(direction.limit, cpus, unlimited);
        put_limit(direction.protected_limit, cpus, unlimited);
    }
}

void Settings::merge(const Settings& newer)
{
    for (const auto& entry : newer.settings_) {
        put(entry.second);
    }
}

const Setting* Settings::find(const Knob& knob, unsigned cpu) const
{
    const auto found = settings_.find({knob.per_cpu ? cpu : 0, &knob});
    return found != settings_.end() ? &found->second : nullptr;
}

const std::string& Settings::value(const Knob& knob, unsigned cpu) const
{
    const Setting* setting = find(knob, cpu);
    if (setting == nullptr) {
        throw std::logic_error("there is no value for " + cpu_file(cpu, knob.file));
    }
    return setting->value;
}

std::uint64_t Settings::number(const Knob& knob, unsigned cpu) const
{
    return sysfs_number(value(knob, cpu));
}

CpuList Settings::cpus() const
{
    CpuList found;
    for (const auto& [key, setting] : settings_) {
        if (setting.knob->per_cpu && !contains(found, setting.cpu)) {
            found.push_back(setting.cpu);
        }
    }
    return found;
}

Settings read_settings(const Module& module)
{
    Settings settings;
    const CpuList cpus = module.cpus();
    for (const Knob& knob : all_knobs()) {
        for (const unsigned cpu : knob.per_cpu ? cpus : CpuList{0}) {
            Setting setting{&knob, cpu, {}, {}};
            setting.value = module.read(setting.file());
            settings.put(setting);
        }
    }
    return settings;
}

std::string default_event(const Knob& event_knob, unsigned cpu)
{
    const Core core = core_of(cpu);
    return &event_knob == &directions()[0].event ? core.read_event : core.write_event;
}

} // namespace memweir
