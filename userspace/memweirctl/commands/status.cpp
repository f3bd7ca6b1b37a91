// SPDX-License-Identifier: GPL-2.0-only
#include "control/status.h"

#include "base/format.h"
#include "base/text.h"
#include "control/module.h"
#include "memweirctl/commands/shared.h"
#include "output/table.h"

#include <algorithm>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all)"},
    json_option,
    {"prometheus", "", "print metrics in Prometheus's text format"},
};

Json counter_json(const CounterStatus& counter)
{
    return Json::object()
        .set("limit", limit_json(counter.limit))
        .set("protected_limit", limit_json(counter.protected_limit))
        .set("min_limit", counter.min_limit)
        .set("event", counter.event)
        .set("exclude_kernel", counter.exclude_kernel)
        .set("bytes_per_event", counter.bytes_per_event)
        .set("events", counter.events)
        .set("max_window", counter.max_window)
        .set("escaped", counter.escaped)
        .set("reclaimed", counter.reclaimed);
}

// The keys are the names of the files in sysfs.
std::string as_json(const Status& status)
{
    Json json = Json::object();
    for (const auto& [key, setting] : status.global.all()) {
        const Knob::Kind kind = setting.knob->kind;
        json.set(setting.knob->file, kind == Knob::Kind::sharing  ? Json(setting.value)
                                     : kind == Knob::Kind::toggle ? Json(setting.value != "0")
                                                                  : sysfs_number(setting.value));
    }
    Json cpus = Json::array();
    for (const CpuStatus& cpu : status.cpus) {
        cpus.push(Json::object()
                      .set("cpu", cpu.cpu)
                      .set("state", cpu.state)
                      .set("fault", cpu.fault.empty() ? Json() : Json(cpu.fault))
                      .set("mode", cpu.mode)
                      .set("monitor", cpu.monitor)
                      .set("nr_throttled", cpu.holds)
                      .set("throttled_usec", cpu.held_us)
                      .set("nr_irq_holds", cpu.irq_holds)
                      .set("irq_hold_usec", cpu.irq_held_us)
                      .set("nr_interrupts", cpu.interrupts)
                      .set("read", counter_json(cpu.counters[0]))
                      .set("write", counter_json(cpu.counters[1])));
    }
    return json.set("protectors", status.protectors).set("cpus", cpus).pretty();
}

// Notes on what most machines never see, which would only widen the table.
std::string notes(const CpuStatus& cpu)
{
    std::string text;
    const auto note = [&](const std::string& line) {
        text += fmt::format("CPU {}: {}\n", cpu.cpu, line);
    };
    if (!cpu.fault.empty()) {
        note(printable(cpu.fault) + "; it runs unlimited");
    }
    if (cpu.mode == "poll") {
        note("polled, as no overflow interrupt arrives; 'memweirctl doctor' says why");
    }
    for (std::size_t i = 0; i < cpu.counters.size(); i++) {
        const CounterStatus& counter = cpu.counters[i];
        if (counter.reclaimed > 0) {
            note(fmt::format("{} of {} budget came from other cores",
                             format_size(counter.reclaimed * counter.bytes_per_event),
                             directions()[i].name));
        }
        if (counter.escaped > 0) {
            note(fmt::format("{} escaped the {} limit",
                             format_size(counter.escaped * counter.bytes_per_event),
                             directions()[i].name));
        }
    }
    return text;
}

std::string as_text(const Status& status)
{
    const bool protection = std::ranges::any_of(status.cpus, [](const CpuStatus& cpu) {
        return std::min(cpu.counters[0].protected_limit, cpu.counters[1].protected_limit) !=
               unlimited;
    });
    Table table{">CPU",  "STATE",    ">READ LIMIT", ">WRITE LIMIT",
                ">READ", ">WRITTEN", ">HOLDS",      ">HELD"};
    if (protection) {
        table.add_column(">PROTECTED READ");
        table.add_column(">PROTECTED WRITE");
    }
    std::string remarks;
    for (const CpuStatus& cpu : status.cpus) {
        const auto& [read, write] = cpu.counters;
        table.add({std::to_string(cpu.cpu), cpu.state, format_rate(read.limit),
                   format_rate(write.limit), format_size(read.events * read.bytes_per_event),
                   format_size(write.events * write.bytes_per_event), std::to_string(cpu.holds),
                   format_duration(static_cast<Nanoseconds>(cpu.held_us) * microsecond),
                   format_rate(read.protected_limit), format_rate(write.protected_limit)});
        remarks += notes(cpu);
    }
    const Settings& global = status.global;
    return fmt::format("period {}, reclaim {}, sharing {}, protected sections {}\n\n{}{}{}",
                       format_knob(knob("period"), global.value(knob("period"))),
                       global.number(knob("reclaim")) != 0 ? "on" : "off",
                       global.value(knob("sharing")), status.protectors, table.text(),
                       remarks.empty() ? "" : "\n", remarks);
}

int run(const Arguments& arguments)
{
    arguments.at_most_one_of({"json", "prometheus"});
    const auto chosen = chosen_cpus(arguments);
    const Module module;
    const Status status = read_status(module, chosen ? *chosen : module.cpus());
    if (arguments.has("prometheus")) {
        print(format_metrics(status));
    } else {
        print(arguments.has("json") ? as_json(status) : as_text(status));
    }
    return exit_done;
}

} // namespace

extern const Command status_command{
    "status",
    "",
    "show each CPU's limits, state and totals",
    "Show each CPU's limits and state, and what it has read, written and been held since the "
    "module was loaded. Traffic is counted only while a CPU is limited or monitored.\n\n"
    "Faults, polling, reclaimed budget and traffic that escaped are noted below the table. It "
    "does not need root.",
    options,
    "memweirctl status\n"
    "memweirctl status --cpus 1 --json",
    run,
};

} // namespace memweir::cli
