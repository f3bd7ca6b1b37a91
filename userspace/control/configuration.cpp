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

constexpr std::size_t largest_file = MiB;

// For outside text.  Our parser would take the last three for plain spacing.
std::string toml_string(std::string_view text)
{
    std::string escaped;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        escaped += byte < 0x20 || byte == 0x7f ? fmt::format("\\u{:04x}", byte)
                   : c == '"' || c == '\\'     ? std::string{'\\', c}
                                               : std::string{c};
    }
    escaped = replace_all(replace_all(escaped, "\u00a0", "\\u00a0"), "\u202f", "\\u202f");
    return '"' + replace_all(escaped, "\ufeff", "\\ufeff") + '"';
}

// Values come from the module or from our own parsers, so none needs escaping.
std::string line_for(const Knob& knob, const std::string& in_sysfs)
{
    const std::string value = format_knob(knob, in_sysfs);
    const bool bare = knob.kind == Knob::Kind::count || knob.kind == Knob::Kind::toggle;
    return fmt::format("{0} = {1}{2}{1}\n", knob.key, bare ? "" : "\"", value);
}

std::string lines_for(const Settings& settings, Knob::Owner owner, unsigned cpu)
{
    std::string text;
    for (const Knob& knob : all_knobs()) {
        if (knob.is_for(owner)) {
            const std::string& value = settings.value(knob, cpu);
            const bool usual = knob.kind == Knob::Kind::event && value == default_event(knob, cpu);
            text += line_for(knob, usual ? "default" : value);
        }
    }
    return text;
}

std::string section_for(const Settings& settings, const Group& group)
{
    std::string text;
    for (const Knob& knob : all_knobs()) {
        const std::string value = settings.value(knob, group);
        text += value != idle_value(knob) ? line_for(knob, value) : "";
    }
    return text.empty() ? "" : "\n[[group]]\ncgroup = " + toml_string(group.path) + '\n' + text;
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
    if (!findings.deadlines.empty()) {
        std::vector<std::string> list;
        for (const Deadline& deadline : findings.deadlines) {
            list.push_back(toml_string(format_deadline(deadline)));
        }
        text += fmt::format("deadlines = [{}]\n", join(list, ", "));
    }
    if (findings.percentile) {
        text += fmt::format("percentile = \"{}\"\n", format_percent(*findings.percentile, 6));
    }
    return text.empty() ? "" : "\n# From calibrate and tune, for warnings and for verify.\n" + text;
}

Group group_of(const Configuration::Subject& subject, std::vector<std::string>* warnings,
               const Locator& locator)
{
    if (subject.unit.empty()) {
        return locator.cgroup(subject.cgroup);
    }
    const UnitGroup unit = locator.unit(subject.unit);
    if (warnings != nullptr && !unit.known) {
        warnings->push_back(unknown_unit(subject.unit, unit.group));
    }
    return unit.group;
}

} // namespace

std::string format_deadline(const Deadline& deadline)
{
    const Nanoseconds time = deadline.time;
    return (deadline.name.empty() ? "" : deadline.name + '=') +
           (time % millisecond == 0   ? fmt::format("{}ms", time / millisecond)
            : time % microsecond == 0 ? fmt::format("{}us", time / microsecond)
                                      : fmt::format("{}ns", time));
}

Configuration read_configuration(const std::string& path)
{
    return parse_configuration(read_file(path, largest_file), printable(path));
}

Settings settings_of(const Configuration& configuration, const Module& module,
                     std::vector<std::string>* warnings, const Locator& locator)
{
    const CpuList all = module.cpus();
    Settings settings;
    settings.put_unlimited(all);
    for (const Group& group : read_settings(module).groups()) {
        settings.put_idle(group);
    }
    std::map<std::string, Group> groups; // a path starts with a slash, and a unit's name has none
    for (const Configuration::Entry& entry : configuration.entries) {
        const Configuration::Subject& subject = entry.subject;
        const std::string name = subject.cgroup + subject.unit;
        try {
            if (name.empty()) {
                module.require_cpus(subject.cpus.value_or(all));
                settings.put(*entry.knob, subject.cpus.value_or(all), entry.value, entry.origin);
                continue;
            }
            if (!groups.contains(name)) {
                groups.emplace(name, group_of(subject, warnings, locator));
            }
            settings.put(*entry.knob, groups.at(name), entry.value, entry.origin);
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
        const std::string body = lines_for(settings, Knob::cpu, cpu);
        const auto alike =
            std::ranges::find(sections, body, &decltype(sections)::value_type::first);
        if (alike != sections.end()) {
            alike->second.push_back(cpu);
        } else {
            sections.emplace_back(body, CpuList{cpu});
        }
    }
    std::string text = fmt::format(
        "# Settings for 'memweirctl apply': see memweir.toml(5).\nversion = {}\n\n{}{}",
        configuration_version, lines_for(settings, Knob::machine, 0), lines_for(findings));
    for (const auto& [body, cpus] : sections) {
        text += fmt::format("\n[[cpu]]\ncpus = \"{}\"\n{}", format_cpu_list(cpus), body);
    }
    for (const Group& group : settings.groups()) {
        text += section_for(settings, group);
    }
    return text;
}

} // namespace memweir
