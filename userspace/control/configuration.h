// SPDX-License-Identifier: GPL-2.0-only
// The TOML file of "save" and "apply": see docs/configuration.md.
#pragma once

#include "control/settings.h"

#include <optional>

namespace memweir {

inline constexpr int configuration_version = 1;

// What "calibrate" and "tune" note for later commands.  None of it goes to the module.
struct Findings {
    std::optional<Rate> bandwidth;
    std::optional<CpuList> critical_cpus;
    std::optional<double> max_slowdown;
};

struct Configuration {
    struct Entry {
        const Knob* knob;
        std::optional<CpuList> cpus; // nothing: all
        std::string value;           // from parse_knob()
        std::string origin;
    };

    Findings findings;
    std::vector<Entry> entries; // a later one wins
};

// Throws Error, with the line and the key.  It needs nothing of the machine.
Configuration parse_configuration(std::string_view text, const std::string& name);
Configuration read_configuration(const std::string& path);

// What applying it changes: limits that it does not name are removed, other settings stay.
Settings settings_of(const Configuration& configuration, const Module& module);

// Nothing if `path` is not a configuration.
Findings findings_in(const std::string& path);

// `settings` holds every knob of every CPU.
std::string format_configuration(const Settings& settings, const Findings& findings);

} // namespace memweir
