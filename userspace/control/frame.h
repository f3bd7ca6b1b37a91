// SPDX-License-Identifier: GPL-2.0-only
// One interval of "top": who used how much.
#pragma once

#include "control/dram_meter.h"
#include "control/samples.h"
#include "control/status.h"

namespace memweir {

// The pairs are reads, then write-backs.
struct CoreUsage {
    unsigned cpu = 0;
    std::string state;
    std::array<Rate, 2> rate{};
    std::array<Rate, 2> limit{};
    std::array<Bytes, 2> worst_window{}; // since the module was loaded
    double held = 0;                     // part of the interval
};

// Of one of the module's groups, by its count.
struct GroupUsage {
    std::string path;
    std::string state;
    std::array<Rate, 2> rate{};
    std::array<Rate, 2> limit{};
    double held = 0; // how many of its tasks were held, on average
};

struct ProcessUsage {
    int pid = 0;
    std::string command;
    CpuList cpus;
    std::array<Rate, 2> rate{};
    double share = 0;     // of all sampled bytes
    std::string cgroup{}; // empty if it was not looked up, or the process had gone
};

// Of any cgroup's own processes, from their samples.
struct CgroupUsage {
    std::string path;
    std::size_t processes = 0;
    std::array<Rate, 2> rate{};
    double share = 0;
};

struct Frame {
    Nanoseconds time = 0; // at its end, from the start of the first
    std::uint64_t period_us = 0;
    std::vector<CoreUsage> cores;
    std::vector<GroupUsage> groups;
    Deadlines deadlines;                 // since they were applied
    std::vector<ProcessUsage> processes; // heaviest first
    std::vector<CgroupUsage> cgroups;    // likewise
    std::uint64_t lost_samples = 0;
    std::optional<DramUsage> dram;
};

// Both are of the same CPUs.
std::vector<CoreUsage> core_usage(const Status& before, const Status& after);
std::vector<GroupUsage> group_usage(const Status& before, const Status& after);
std::vector<CgroupUsage> cgroup_usage(const std::vector<ProcessUsage>& processes);

class ProcessTally {
public:
    // Asked at a process's first sample in each interval.  Null: no cgroups.
    std::optional<Group> (*find_cgroup)(int pid) = nullptr;

    void add(const Sample& sample);
    // Starts again from nothing.
    std::vector<ProcessUsage> take(Nanoseconds interval);

private:
    struct Total {
        std::string command;
        std::string cgroup;
        CpuList cpus;
        std::array<Bytes, 2> bytes{};
    };
    std::map<int, Total> totals_;
};

} // namespace memweir
