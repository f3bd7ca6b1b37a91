// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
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

// Counts stay in events: a change of bytes_per_event would make a count of bytes jump.
constexpr Metric<CounterStatus> counter_metrics[] = {
    {"limit_bytes_per_second", "Bandwidth limit.", [](const auto& c) { return rate(c.limit); }},
    {"protected_limit_bytes_per_second", "Limit while another core runs protected work.",
     [](const auto& c) { return rate(c.protected_limit); }},
    {"event_size_bytes", "Bytes that one event stands for.",
     [](const auto& c) { return std::to_string(c.bytes_per_event); }},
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

constexpr Metric<Status> global_metrics[] = {
    {"period_seconds", "Length of a window.",
     [](const auto& s) { return seconds(s.global.number(knob("period"))); }},
    {"reclaim", "1 if cores lend each other unused budget.",
     [](const auto& s) { return s.global.value(knob("reclaim")); }},
    {"protectors", "Open protected sections.",
     [](const auto& s) { return std::to_string(s.protectors); }},
};

std::string heading(std::string_view name, std::string_view help)
{
    return fmt::format("# HELP memweir_{0} {1}\n# TYPE memweir_{0} {2}\n", name, help,
                       name.ends_with("_total") ? "counter" : "gauge");
}

} // namespace

std::string format_metrics(const Status& status)
{
    std::string text;
    for (const auto& metric : global_metrics) {
        text += heading(metric.name, metric.help);
        text += fmt::format("memweir_{} {}\n", metric.name, metric.value(status));
    }
    text += heading("sharing_info", "How spare bandwidth is shared.");
    text += fmt::format("memweir_sharing_info{{mode=\"{}\"}} 1\n",
                        status.global.value(knob("sharing")));
    for (const auto& metric : cpu_metrics) {
        text += heading(metric.name, metric.help);
        for (const CpuStatus& cpu : status.cpus) {
            text += fmt::format("memweir_{}{{cpu=\"{}\"}} {}\n", metric.name, cpu.cpu,
                                metric.value(cpu));
        }
    }
    for (const auto& metric : counter_metrics) {
        text += heading(metric.name, metric.help);
        for (const CpuStatus& cpu : status.cpus) {
            for (std::size_t i = 0; i < cpu.counters.size(); i++) {
                text += fmt::format("memweir_{}{{cpu=\"{}\",direction=\"{}\"}} {}\n", metric.name,
                                    cpu.cpu, directions()[i].name, metric.value(cpu.counters[i]));
            }
        }
    }
    return text;
}

} // namespace memweir
