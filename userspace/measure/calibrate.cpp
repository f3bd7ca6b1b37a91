// SPDX-License-Identifier: GPL-2.0-only
#include "measure/calibrate.h"

#include "base/interrupt.h"
#include "base/machine.h"
#include "control/module.h"
#include "measure/experiment.h"

#include <algorithm>

namespace memweir {
namespace {

// Nothing holds `cpus` or takes their counters.  A group counts on every CPU.
Settings out_of_the_way(const Settings& present, const CpuList& cpus)
{
    Settings changes;
    changes.put_unlimited(cpus);
    changes.put(knob("monitor"), cpus, "0");
    for (const Group& group : present.groups()) {
        changes.put_idle(group);
    }
    return changes;
}

} // namespace

bool Calibration::dead() const
{
    return std::ranges::any_of(subjects, [](const EventSubject& s) { return s.best().found.dead; });
}

Settings Calibration::found() const
{
    Settings settings;
    for (const EventSubject& subject : subjects) {
        subject.put_best(settings);
    }
    return settings;
}

Calibration calibrate(const Module& module, const CalibrationPlan& plan, const Progress& progress)
{
    require_online(plan.cpus);
    require_memory(Pattern::read, plan.size, plan.cpus);
    Settings settings = module.loaded() ? read_settings(module) : Settings();
    for (const auto& [knob, event] : plan.events) {
        settings.put(*knob, plan.cpus, event);
    }
    Calibration result{event_subjects(settings, plan.cpus)};
    std::optional<Request> experiment;
    if (module.loaded()) {
        experiment.emplace(begin_experiment(module, plan.disturb))
            .ask(out_of_the_way(settings, plan.cpus));
    }

    result.before = read_climate(plan.cpus);
    for (EventSubject& subject : result.subjects) {
        if (std::ranges::count(plan.events, &subject.direction->event,
                               &KnobValues::value_type::first) > 0) {
            subject.candidates.resize(1);
        }
        subject.measure(plan.size);
    }
    settings.merge(result.found());
    DramMeter meter(settings);
    if (meter.works()) {
        pause_for(plan.duration);
        result.loads.push_back({std::nullopt, 0, meter.take()});
    } else if (!meter.gap().empty()) {
        progress.warn(meter.gap());
    }
    for (const Pattern pattern : saturating_patterns) {
        result.loads.push_back(
            measure_bandwidth(pattern, plan.cpus, plan.size, plan.duration, meter));
        const Rate rate = result.loads.back().rate;
        result.bandwidth = std::min(result.bandwidth, rate - (rate > MiB ? rate % MiB : 0));
    }
    result.after = read_climate(plan.cpus);
    return result;
}

} // namespace memweir
