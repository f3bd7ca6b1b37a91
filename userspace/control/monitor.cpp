// SPDX-License-Identifier: GPL-2.0-only
#include "control/monitor.h"

#include "base/error.h"
#include "base/format.h"
#include "base/machine.h"
#include "control/module.h"

#include <unistd.h>

namespace memweir {

Monitor::Monitor(Module& module, CpuList cpus)
    : module_(module), cpus_(std::move(cpus)), settings_(module)
{
    module.require_cpus(cpus_);
    // What someone else turned on is theirs to turn off.
    CpuList unwatched = cpus_;
    std::erase_if(unwatched, [&](unsigned cpu) {
        return settings_.original().number(knob("monitor"), cpu) != 0;
    });
    if (geteuid() == 0) {
        Settings changes;
        changes.put(knob("monitor"), unwatched, "1");
        settings_.apply(changes);
    } else if (!unwatched.empty()) {
        gaps_.emplace_back("only limited CPUs are counted: run as root to see all");
    }
    try {
        samples_.emplace(without(cpus_, without(cpus_, online_cpus())));
    } catch (const Error& error) {
        gaps_.push_back(fmt::format("no processes, as {}: {}", error.what(), error.cure()));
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
    frame.period_us = status.global.number(knob("period"));
    frame.cores = core_usage(last_.cpus.empty() ? status : last_, status);
    frame.processes = tally_.take(time - last_time_);
    frame.lost_samples = samples_ ? samples_->take_lost() : 0;
    last_ = status;
    last_time_ = time;
    return frame;
}

} // namespace memweir
