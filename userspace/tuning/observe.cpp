// SPDX-License-Identifier: GPL-2.0-only
// The part of the bench that only looks at a running subject.
#include "tuning/bench.h"

#include "base/cpuset.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "control/module.h"

#include <algorithm>

namespace memweir {

Trial Bench::observe()
{
    StepWatcher watcher(plan.target.deadlines, scopes_);
    watcher.restart();
    CpuList free = online_cpus();
    for (const int tid : plan.running_threads()) {
        watcher.follow(tid);
        const CpuList left = without(free, allowed_cpus(tid));
        free = left.empty() ? free : left;
    }
    pin_if_within_reach(free);

    Trial trial{.co_runner = {}, .period_us = module.number("effective_period_us")};
    const std::uint64_t overdue = module.number("nr_overdue");
    const std::uint64_t escapes = count_escapes(module);
    const Nanoseconds duration = plan.duration.value_or(default_duration);
    Surveyor surveyor(plan);
    bool last = false;
    for (const Nanoseconds end = now() + duration; !last;) {
        pause_for(std::clamp<Nanoseconds>(end - now(), 0, poll_interval));
        last = now() >= end;
        std::ranges::for_each(watcher.take(last), [&](const Step& step) { surveyor.add(step); });
    }
    trial.overdue = module.number("nr_overdue") - overdue;
    trial.escaped = count_escapes(module) > escapes;
    watcher.note_cpus();
    plan.critical_cpus = surveyor.survey(watcher).cpus;
    trial.steps = surveyor.times();
    for (std::size_t i = 0; i < trial.steps.size(); i++) {
        for (const auto& [name, leader] : trial.steps[i].leaders) {
            // Not each step need come to a last thread.
            const bool all_count = ends_of(plan.target.deadlines[i].name).second.empty();
            for (const auto& [tid, period] : leader.periods) {
                trial.steps[i].due += all_count ? static_cast<std::size_t>(duration / period) : 0;
            }
        }
    }
    return trial;
}

} // namespace memweir
