// SPDX-License-Identifier: GPL-2.0-only
#include "control/status.h"

#include "base/machine.h"
#include "control/module.h"

namespace memweir {
namespace {

CounterStatus read_counter(const Module& module, unsigned cpu, std::string_view direction)
{
    const std::string folder = cpu_file(cpu, direction) + '/';
    CounterStatus counter;
    counter.limit = module.number(folder + "limit");
    counter.protected_limit = module.number(folder + "protected_limit");
    counter.min_limit = module.number(folder + "min_limit");
    counter.event = module.read(folder + "event");
    counter.exclude_kernel = module.number(folder + "exclude_kernel") != 0;
    counter.bytes_per_event = module.number(folder + "bytes_per_event");
    counter.max_window = module.number(folder + "max_window");
    counter.escaped = module.number(folder + "escaped");
    counter.reclaimed = module.number(folder + "reclaimed");
    return counter;
}

CpuStatus read_cpu(const Module& module, unsigned cpu)
{
    const std::string folder = cpu_file(cpu, "");
    CpuStatus status;
    status.cpu = cpu;
    status.state = module.read(folder + "state");
    status.fault = module.read(folder + "fault");
    if (status.fault == "none") {
        status.fault.clear();
    }
    status.mode = module.read(folder + "mode");
    status.monitor = module.number(folder + "monitor") != 0;
    status.holds = module.number(folder + "nr_throttled");
    status.irq_holds = module.number(folder + "nr_irq_holds");
    status.irq_held_us = module.number(folder + "irq_hold_usec");
    status.interrupts = module.number(folder + "nr_interrupts");
    status.counters = {read_counter(module, cpu, "read"), read_counter(module, cpu, "write")};

    // Rates are made from these, so they are read close together.
    status.counters[0].events = module.number(folder + "read/events");
    status.time = now();
    status.counters[1].events = module.number(folder + "write/events");
    status.held_us = module.number(folder + "throttled_usec");
    return status;
}

} // namespace

Status read_status(const Module& module, const CpuList& cpus)
{
    module.require_cpus(cpus);
    Status status;
    for (const Knob& knob : all_knobs()) {
        if (!knob.per_cpu) {
            status.global.put(knob, {}, module.read(std::string(knob.file)));
        }
    }
    status.protectors = module.number("protectors");
    for (const unsigned cpu : cpus) {
        status.cpus.push_back(read_cpu(module, cpu));
    }
    return status;
}

} // namespace memweir
