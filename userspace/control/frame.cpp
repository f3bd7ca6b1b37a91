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
            core.limit[i] = counter.effective_limit;
            core.worst_window[i] = counter.max_window * counter.bytes_per_event;
        }
        cores.push_back(core);
    }
    return cores;
}

std::vector<GroupUsage> group_usage(const Status& before, const Status& after)
{
    std::vector<GroupUsage> groups;
    for (const GroupStatus& last : after.groups) {
        // A group that is new has counted from nothing, for at most this interval.
        GroupStatus first;
        first.time = before.cpus.empty() ? last.time : before.cpus.back().time;
        if (const auto old = std::ranges::find(before.groups, last.group, &GroupStatus::group);
            old != before.groups.end()) {
            first = *old;
        }
        const Nanoseconds interval = std::max(last.time - first.time, microsecond);
        GroupUsage group{last.group.path, last.state};
        const auto held = static_cast<Nanoseconds>(rise(first.held_us, last.held_us)) * microsecond;
        group.held = to_seconds(held) / to_seconds(interval);
        for (std::size_t i = 0; i < last.counters.size(); i++) {
            group.rate[i] =
                rate_of(rise(first.counters[i].bytes, last.counters[i].bytes), interval);
            group.limit[i] = last.counters[i].effective_limit;
        }
        groups.push_back(group);
    }
    return groups;
}

std::vector<CgroupUsage> cgroup_usage(const std::vector<ProcessUsage>& processes)
{
    std::vector<CgroupUsage> cgroups;
    for (const ProcessUsage& process : processes) {
        const auto found = std::ranges::find(cgroups, process.cgroup, &CgroupUsage::path);
        CgroupUsage& cgroup =
            found != cgroups.end() ? *found : cgroups.emplace_back(CgroupUsage{process.cgroup});
        cgroup.processes++;
        cgroup.rate = {cgroup.rate[0] + process.rate[0], cgroup.rate[1] + process.rate[1]};
        cgroup.share += process.share;
    }
    std::ranges::stable_sort(cgroups, std::greater(), &CgroupUsage::share);
    return cgroups;
}

void ProcessTally::add(const Sample& sample)
{
    Total& total = totals_[sample.tgid];
    if (total.cpus.empty() && find_cgroup != nullptr) {
        // The idle task has no entry in /proc.
        total.cgroup = sample.tgid == 0 ? "/" : find_cgroup(sample.tgid).value_or(Group("")).path;
    }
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
                             to_mib(total.bytes[0] + total.bytes[1]) / to_mib(all),
                             total.cgroup});
    }
    totals_.clear();
    std::ranges::stable_sort(processes, std::greater(), &ProcessUsage::share);
    return processes;
}

} // namespace memweir
