// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/text.h"
#include "control/dram_meter.h"
#include "control/status.h"

namespace memweir {
namespace {

template <typename Source>
struct Metric {
    std::string_view name;
    std::string_view help;
    std::string (*value)(const Source&);
};

std::string seconds(std::uint64_t microseconds)
{
    return fmt::format("{}.{:06}", microseconds / 1000000, microseconds % 1000000);
}

std::string rate(Rate limit)
{
    return limit == unlimited ? "+Inf" : std::to_string(limit);
}

std::string flag(bool on)
{
    return on ? "1" : "0";
}

constexpr Metric<Limits> limit_metrics[] = {
    {"limit_bytes_per_second", "Bandwidth limit in force.",
     [](const auto& l) { return rate(l.effective_limit); }},
    {"protected_limit_bytes_per_second", "Limit while protected work runs elsewhere.",
     [](const auto& l) { return rate(l.effective_protected_limit); }},
};

// Counts stay in events: a change of bytes_per_event would make a count of bytes jump.
constexpr Metric<CounterStatus> counter_metrics[] = {
    {"event_size_bytes", "Bytes that one event stands for.",
     [](const auto& c) { return std::to_string(c.bytes_per_event); }},
    {"measured_event_size_bytes", "Bytes that one stood for in its trial; 0 if unknown.",
     [](const auto& c) { return std::to_string(c.measured_bytes); }},
    {"events_total", "Memory events counted while limited or monitored.",
     [](const auto& c) { return std::to_string(c.events); }},
    {"escaped_events_total", "Events past the limit that will not be paid back.",
     [](const auto& c) { return std::to_string(c.escaped); }},
    {"reclaimed_events_total", "Events of budget drawn from other cores.",
     [](const auto& c) { return std::to_string(c.reclaimed); }},
    {"max_window_events", "Most events charged to one window.",
     [](const auto& c) { return std::to_string(c.max_window); }},
};

constexpr Metric<CpuStatus> cpu_metrics[] = {
    {"fault", "1 if the CPU's settings are not in force.",
     [](const auto& c) { return flag(!c.fault.empty()); }},
    {"online", "1 if the CPU is online.", [](const auto& c) { return flag(c.state != "offline"); }},
    {"polling", "1 if the CPU is polled for want of overflow interrupts.",
     [](const auto& c) { return flag(c.mode == "poll"); }},
    {"holds_total", "Times that the core was held.",
     [](const auto& c) { return std::to_string(c.holds); }},
    {"held_seconds_total", "Time for which the core was held.",
     [](const auto& c) { return seconds(c.held_us); }},
    {"irq_holds_total", "Waits in interrupt context.",
     [](const auto& c) { return std::to_string(c.irq_holds); }},
    {"irq_held_seconds_total", "Time spent waiting in interrupt context.",
     [](const auto& c) { return seconds(c.irq_held_us); }},
    {"interrupts_total", "Interrupts that the module has handled.",
     [](const auto& c) { return std::to_string(c.interrupts); }},
};

constexpr Metric<GroupCounterStatus> group_counter_metrics[] = {
    {"bytes_total", "Traffic counted while limited or monitored.",
     [](const auto& c) { return std::to_string(c.bytes); }},
    {"escaped_bytes_total", "Traffic past the limit that will not be paid back.",
     [](const auto& c) { return std::to_string(c.escaped); }},
};

constexpr Metric<GroupStatus> group_metrics[] = {
    {"waiting", "1 if the cgroup does not exist now.",
     [](const auto& g) { return flag(g.state == "waiting"); }},
    {"protect", "1 if the group's tasks are protected.",
     [](const auto& g) { return flag(g.protect); }},
    {"holds_total", "Times that one of its tasks was held.",
     [](const auto& g) { return std::to_string(g.holds); }},
    {"held_seconds_total", "Time for which its tasks were held, added up.",
     [](const auto& g) { return seconds(g.held_us); }},
};

constexpr Metric<Status> global_metrics[] = {
    {"period_seconds", "Length of a window.",
     [](const auto& s) { return seconds(s.effective_period_us); }},
    {"reclaim", "1 if cores lend each other unused budget.",
     [](const auto& s) { return s.global.value(knob("reclaim")); }},
    {"protectors", "Open protected sections.",
     [](const auto& s) { return std::to_string(s.protectors); }},
    {"protect_priority", "Lowest real-time priority that is protected; 0 for none.",
     [](const auto& s) { return s.global.value(knob("protect_priority")); }},
    {"sections_total", "Protected sections that have been opened.",
     [](const auto& s) { return std::to_string(s.nr_sections); }},
    {"section_seconds_total", "Length of all protected sections.",
     [](const auto& s) { return seconds(s.section_us); }},
    {"oldest_section_seconds", "Age of the oldest section that a descriptor has open.",
     [](const auto& s) { return seconds(s.sections.empty() ? 0 : s.sections.front().age_us); }},
    {"experiment", "1 while an experiment replaces the settings.",
     [](const auto& s) { return flag(s.experiment.has_value()); }},
    {"holds_tasks", "1 if tasks are held, 0 if whole cores are.",
     [](const auto& s) { return flag(s.holds_tasks); }},
};

constexpr Metric<DramUsage> dram_metrics[] = {
    {"dram_bytes_per_second", "Traffic at the DDR controller, during this scrape.",
     [](const auto& d) { return std::to_string(d.total); }},
    {"dram_unaccounted_bytes_per_second", "The part of that which no core's events count.",
     [](const auto& d) { return std::to_string(d.unaccounted); }},
};

std::string heading(std::string_view name, std::string_view help)
{
    return fmt::format("# HELP memweir_{0} {1}\n# TYPE memweir_{0} {2}\n", name, help,
                       name.ends_with("_total") ? "counter" : "gauge");
}

std::string label(const CpuStatus& cpu)
{
    return fmt::format("cpu=\"{}\"", cpu.cpu);
}

std::string label(const GroupStatus& group)
{
    const std::string path = replace_all(printable(group.group.path), "\\", "\\\\");
    return fmt::format("cgroup=\"{}\"", replace_all(path, "\"", "\\\""));
}

// A metric of the owners themselves, or of each of their counters.
template <typename Source, std::size_t count, typename Owner>
std::string series(std::string_view prefix, const Metric<Source> (&metrics)[count],
                   const std::vector<Owner>& owners)
{
    std::string text;
    for (const auto& metric : std::span(metrics, owners.empty() ? 0 : count)) {
        const std::string name = fmt::format("{}{}", prefix, metric.name);
        text += heading(name, metric.help);
        for (const Owner& owner : owners) {
            if constexpr (std::is_same_v<Source, Owner>) {
                text +=
                    fmt::format("memweir_{}{{{}}} {}\n", name, label(owner), metric.value(owner));
            } else {
                for (std::size_t i = 0; i < owner.counters.size(); i++) {
                    text +=
                        fmt::format("memweir_{}{{{},direction=\"{}\"}} {}\n", name, label(owner),
                                    directions()[i].name, metric.value(owner.counters[i]));
                }
            }
        }
    }
    return text;
}

template <typename Source, std::size_t count>
std::string singles(const Metric<Source> (&metrics)[count], const Source& source)
{
    std::string text;
    for (const auto& metric : metrics) {
        text += heading(metric.name, metric.help);
        text += fmt::format("memweir_{} {}\n", metric.name, metric.value(source));
    }
    return text;
}

} // namespace

std::string format_metrics(const DramUsage& usage)
{
    return singles(dram_metrics, usage);
}

std::string format_metrics(const Status& status)
{
    std::string text = singles(global_metrics, status);
    text += heading("sharing_info", "How spare bandwidth is shared.");
    text += fmt::format("memweir_sharing_info{{mode=\"{}\"}} 1\n",
                        status.global.value(knob("sharing")));
    return text + series("", cpu_metrics, status.cpus) + series("", limit_metrics, status.cpus) +
           series("", counter_metrics, status.cpus) +
           series("group_", group_metrics, status.groups) +
           series("group_", limit_metrics, status.groups) +
           series("group_", group_counter_metrics, status.groups);
}

} // namespace memweir
