// SPDX-License-Identifier: GPL-2.0-only
#include "control/frame.h"

#include <algorithm>

namespace memweir {
namespace {

// Counts start again if the module is reloaded between two readings.
std::uint64_t rise(std::uint64_t before, std::uint64_t after)
{
    return after >= before ? after - before : after;
}

} // namespace

std::vector<CoreUsage> core_usage(const Status& before, const Status& after)
{
    std::vector<CoreUsage> cores;
    for (std::size_t row = 0; row < after.cpus.size(); row++) {
        const CpuStatus& first = before.cpus[row];
        const CpuStatus& last = after.cpus[row];
        const Nanoseconds interval = std::max(last.time - first.time, microsecond);
        CoreUsage core;
        core.cpu = last.cpu;
        core.state = last.state == "held" ? "limited" : last.state;
        const auto held = static_cast<Nanoseconds>(rise(first.held_us, last.held_us)) * microsecond;
        core.held = std::min(to_seconds(held) / to_seconds(interval), 1.0);
        for (std::size_t i = 0; i < last.counters.size(); i++) {
            const CounterStatus& counter = last.counters[i];
            const std::uint64_t events = rise(first.counters[i].events, counter.events);
            core.rate[i] = rate_of(events * counter.bytes_per_event, interval);
            core.limit[i] = counter.limit;
            core.worst_window[i] = counter.max_window * counter.bytes_per_event;
        }
        cores.push_back(core);
    }
    return cores;
}

void ProcessTally::add(const Sample& sample)
{
    Total& total = totals_[sample.tgid];
    if (total.cpus.empty() || sample.pid == sample.tgid) {
        total.command = sample.comm;
    }
    if (!contains(total.cpus, sample.cpu)) {
        total.cpus.insert(std::ranges::upper_bound(total.cpus, sample.cpu), sample.cpu);
    }
    total.bytes[sample.write ? 1 : 0] += sample.bytes;
}

std::vector<ProcessUsage> ProcessTally::take(Nanoseconds interval)
{
    Bytes all = 1; // never 0
    for (const auto& [pid, total] : totals_) {
        all += total.bytes[0] + total.bytes[1];
    }
    std::vector<ProcessUsage> processes;
    for (const auto& [pid, total] : totals_) {
        processes.push_back({pid,
                             total.command,
                             total.cpus,
                             {rate_of(total.bytes[0], interval), rate_of(total.bytes[1], interval)},
                             to_mib(total.bytes[0] + total.bytes[1]) / to_mib(all)});
    }
    totals_.clear();
    std::ranges::stable_sort(processes, std::greater(), &ProcessUsage::share);
    return processes;
}

} // namespace memweir
