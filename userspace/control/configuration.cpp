// SPDX-License-Identifier: GPL-2.0-only
#include "control/configuration.h"

#include "base/error.h"
#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "control/module.h"

#include <algorithm>

namespace memweir {
namespace {

constexpr std::size_t largest_file = 256 * KiB;

// Values come from the module or from our own parsers, so none needs escaping.
std::string line_for(const Knob& knob, const Settings& settings, unsigned cpu)
{
    std::string value = format_knob(knob, settings.value(knob, cpu));
    if (knob.kind == Knob::Kind::event && value == default_event(knob, cpu)) {
        value = "default";
    }
    const bool bare = knob.kind == Knob::Kind::count || knob.kind == Knob::Kind::toggle;
    return fmt::format("{0} = {1}{2}{1}\n", knob.key, bare ? "" : "\"", value);
}

std::string lines_for(const Settings& settings, bool per_cpu, unsigned cpu)
{
    std::string text;
    for (const Knob& knob : all_knobs()) {
        text += knob.per_cpu == per_cpu ? line_for(knob, settings, cpu) : "";
    }
    return text;
}

std::string lines_for(const Findings& findings)
{
    std::string text;
    if (findings.bandwidth) {
        text += fmt::format("bandwidth = \"{}\"\n", format_limit_exactly(*findings.bandwidth));
    }
    if (findings.critical_cpus) {
        text += fmt::format("critical_cpus = \"{}\"\n", format_cpu_list(*findings.critical_cpus));
    }
    if (findings.max_slowdown) {
        text += fmt::format("max_slowdown = \"{}\"\n", format_percent(*findings.max_slowdown, 6));
    }
    return text.empty() ? "" : "\n# From calibrate and tune, for warnings and for verify.\n" + text;
}

} // namespace

Configuration read_configuration(const std::string& path)
{
    return parse_configuration(read_file(path, largest_file), printable(path));
}

Settings settings_of(const Configuration& configuration, const Module& module)
{
    const CpuList all = module.cpus();
    Settings settings;
    settings.put_unlimited(all);
    for (const Configuration::Entry& entry : configuration.entries) {
        try {
            if (entry.cpus) {
                module.require_cpus(*entry.cpus);
            }
            settings.put(*entry.knob, entry.cpus.value_or(all), entry.value, entry.origin);
        } catch (const Error& error) {
            throw Error(fmt::format("{}: {}", entry.origin, error.what()), error.cure());
        }
    }
    return settings;
}

Findings findings_in(const std::string& path)
{
    try {
        // Reading a pipe or a terminal would block.
        return is_regular_file(path) ? read_configuration(path).findings : Findings();
    } catch (const Error&) {
        return {};
    }
}

std::string format_configuration(const Settings& settings, const Findings& findings)
{
    std::vector<std::pair<std::string, CpuList>> sections;
    for (const unsigned cpu : settings.cpus()) {
        const std::string body = lines_for(settings, true, cpu);
        const auto alike =
            std::ranges::find(sections, body, &decltype(sections)::value_type::first);
        if (alike != sections.end()) {
            alike->second.push_back(cpu);
        } else {
            sections.emplace_back(body, CpuList{cpu});
        }
    }
    std::string text =
        fmt::format("# Settings for 'memweirctl apply': see memweir.toml(5).\nversion = {}\n\n{}{}",
                    configuration_version, lines_for(settings, false, 0), lines_for(findings));
    for (const auto& [body, cpus] : sections) {
        text += fmt::format("\n[[cpu]]\ncpus = \"{}\"\n{}", format_cpu_list(cpus), body);
    }
    return text;
}

} // namespace memweir
