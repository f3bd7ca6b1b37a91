// SPDX-License-Identifier: GPL-2.0-only
#include "control/status.h"

#include "base/machine.h"
#include "control/dram_meter.h"
#include "control/module.h"
#include "memweirctl/commands/shared.h"
#include "memweirctl/commands/status_text.h"

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all)"},
    json_option,
    {"prometheus", "", "print metrics in Prometheus's text format"},
};

Json limits_json(const Status& status, const Limits& limits)
{
    return Json::object()
        .set("limit", limit_json(limits.limit))
        .set("protected_limit", limit_json(limits.protected_limit))
        .set("effective_limit", limit_json(limits.effective_limit))
        .set("effective_protected_limit", limit_json(limits.effective_protected_limit))
        .set("min_limit", limits.min_limit)
        .set("burst_bytes", status.burst(limits));
}

Json process_json(const ProcessStatus& process)
{
    return Json::object().set("pid", process.pid).set("command", process.command);
}

Json group_json(const Status& status, const GroupStatus& group)
{
    Json json = Json::object()
                    .set("path", group.group.path)
                    .set("state", group.state)
                    .set("temporary", group.temporary)
                    .set("protect", group.protect)
                    .set("monitor", group.monitor)
                    .set("nr_throttled", group.holds)
                    .set("throttled_usec", group.held_us);
    for (std::size_t i = 0; i < group.counters.size(); i++) {
        const GroupCounterStatus& counter = group.counters[i];
        json.set(directions()[i].name, limits_json(status, counter)
                                           .set("bytes", counter.bytes)
                                           .set("escaped", counter.escaped));
    }
    return json;
}

Json counter_json(const Status& status, const CounterStatus& counter)
{
    return limits_json(status, counter)
        .set("event", counter.event)
        .set("exclude_kernel", counter.exclude_kernel)
        .set("bytes_per_event", counter.bytes_per_event)
        .set("measured_bytes", counter.measured_bytes)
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
                      .set("read", counter_json(status, cpu.counters[0]))
                      .set("write", counter_json(status, cpu.counters[1])));
    }
    Json requests = Json::array();
    for (const ProcessStatus& process : status.requests) {
        requests.push(process_json(process));
    }
    Json sections = Json::array();
    for (const auto& [holder, age_us] : status.sections) {
        sections.push(process_json(holder).set("age_usec", age_us).set("stopped", holder.stopped));
    }
    Json groups = Json::array();
    for (const GroupStatus& group : status.groups) {
        groups.push(group_json(status, group));
    }
    return json.set("effective_period_us", status.effective_period_us)
        .set("hold", status.holds_tasks ? "task" : "thread")
        .set("experiment", status.experiment ? process_json(*status.experiment) : Json())
        .set("requests", requests)
        .set("protectors", status.protectors)
        .set("sections", sections)
        .set("nr_sections", status.nr_sections)
        .set("section_usec", status.section_us)
        .set("cpus", cpus)
        .set("groups", groups)
        .pretty();
}

// A controller counts only while somebody has it open, so this is a sample.
std::string dram_metrics(const Module& module)
{
    DramMeter meter(read_settings(module));
    if (meter.works()) {
        sleep_until(now() + 100 * millisecond);
    }
    const auto usage = meter.take();
    return usage ? format_metrics(*usage) : meter.gap().empty() ? "" : "# " + meter.gap() + '\n';
}

int run(const Arguments& arguments)
{
    arguments.at_most_one_of({"json", "prometheus"});
    const auto chosen = chosen_cpus(arguments);
    const Module module;
    const Status status = read_status(module, chosen ? *chosen : module.cpus());
    if (arguments.has("prometheus")) {
        print(format_metrics(status) + dram_metrics(module));
    } else {
        print(arguments.has("json") ? as_json(status) : status_text(status));
    }
    return exit_done;
}

} // namespace

extern const Command status_command{
    "status",
    "",
    "show the limits, state and totals of CPUs and groups",
    "Show the limits that are in force on each CPU and group, and what each has read, written and "
    "been held since the module was loaded. Traffic is counted only under a limit or a monitor. "
    "A burst is two budgets back to back, across the end of a window.\n\n"
    "Noted below the tables are faults, polling, reclaimed budget, traffic that escaped, who "
    "overrides the settings, and who holds a section. It does not need root.",
    options,
    "memweirctl status\n"
    "memweirctl status --cpus 1 --json",
    run,
};

} // namespace memweir::cli
