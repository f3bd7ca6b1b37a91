// SPDX-License-Identifier: GPL-2.0-only
#include "control/monitor.h"

#include "base/error.h"
#include "base/format.h"
#include "base/machine.h"
#include "control/module.h"

#include <algorithm>
#include <unistd.h>

namespace memweir {

Monitor::Monitor(const Module& module, CpuList cpus)
    : module_(module), cpus_(std::move(cpus)), dram_(read_settings(module))
{
    module.require_cpus(cpus_);
    try {
        request_.emplace(module, Request::Kind::addition);
    } catch (const SystemError& error) {
        if (std::ranges::any_of(cpus_, [&](unsigned cpu) {
                return module.number(cpu_file(cpu, "monitor")) == 0;
            })) {
            gaps_.push_back(fmt::format("only limited CPUs are counted: {}",
                                        geteuid() != 0 ? "run as root to see all" : error.what()));
        }
    }
    if (request_) {
        request_->ask(monitoring(cpus_));
    }
    try {
        samples_.emplace(without(cpus_, without(cpus_, online_cpus())));
    } catch (const Error& error) {
        gaps_.push_back(fmt::format("no processes, as {}: {}", error.what(), error.cure()));
    }
    if (!dram_.gap().empty()) {
        gaps_.push_back(dram_.gap());
    }
    next_frame();
    start_ = last_time_;
}

Monitor::~Monitor() = default;

void Monitor::collect()
{
    for (const Sample& sample : samples_ ? samples_->drain() : std::vector<Sample>()) {
        tally_.add(sample);
    }
}

Frame Monitor::next_frame()
{
    const Status status = read_status(module_, cpus_);
    collect();
    const Nanoseconds time = now();
    Frame frame;
    frame.time = time - start_;
    frame.period_us = status.effective_period_us;
    frame.cores = core_usage(last_.cpus.empty() ? status : last_, status);
    frame.groups = group_usage(last_.cpus.empty() ? status : last_, status);
    frame.deadlines = status.deadlines;
    frame.processes = tally_.take(time - last_time_);
    if (tally_.find_cgroup != nullptr) {
        frame.cgroups = cgroup_usage(frame.processes);
    }
    frame.lost_samples = samples_ ? samples_->take_lost() : 0;
    frame.dram = dram_.take();
    last_ = status;
    last_time_ = time;
    return frame;
}

} // namespace memweir
