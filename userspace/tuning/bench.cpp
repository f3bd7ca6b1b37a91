// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/bench.h"

#include "base/interrupt.h"
#include "base/process.h"
#include "control/advice.h"
#include "control/module.h"
#include "tuning/load.h"

namespace memweir {

Bench::Bench(Module& module, BenchPlan plan)
    : module_(module), plan_(std::move(plan)), experiment_(module, Request::Kind::experiment)
{
    require_online(plan_.critical_cpus);
    require_online(plan_.co_runner_cpus);
    for (const Pattern pattern : plan_.patterns) {
        require_memory(pattern, plan_.size, plan_.co_runner_cpus);
    }
    // Off the cores that we are about to hold.
    pin_to(plan_.critical_cpus);
}

Bench::~Bench() = default;

Trial Bench::alone()
{
    lift_limits();
    co_runners_.reset();
    running_.reset();
    // The first run also pays for reading the program from disk.
    time_command(plan_.command, plan_.critical_cpus, plan_.show_output);
    return time_runs(std::nullopt);
}

Trial Bench::contended(Pattern pattern)
{
    lift_limits();
    start_co_runners(pattern);
    return time_runs(pattern);
}

Trial Bench::regulated(Pattern pattern, const Settings& settings)
{
    start_co_runners(pattern);
    experiment_.ask(settings);
    // Past the first window, which starts with a whole budget.
    pause_for(2 * static_cast<Nanoseconds>(module_.number("effective_period_us")) * microsecond);
    Trial trial = time_runs(pattern);
    for (const std::string& fault : faults(module_, plan_.co_runner_cpus)) {
        throw Error(fault, "'memweirctl doctor' says more");
    }
    return trial;
}

void Bench::finish()
{
    lift_limits();
    co_runners_.reset();
    running_.reset();
    experiment_.withdraw();
}

void Bench::lift_limits()
{
    experiment_.ask(unregulated(read_settings(module_)));
}

void Bench::start_co_runners(Pattern pattern)
{
    if (running_ == pattern) {
        return;
    }
    // Warming a buffer under a low limit would take minutes.
    lift_limits();
    co_runners_.reset();
    running_.reset();
    LoadPlan load;
    load.pattern = pattern;
    load.size = plan_.size;
    co_runners_ = std::make_unique<LoadGroup>(load, plan_.co_runner_cpus);
    running_ = pattern;
    pause_for(2 * millisecond); // until the last thread has seen the others ready
}

Trial Bench::time_runs(std::optional<Pattern> pattern)
{
    const auto progress = [&] { return co_runners_ ? co_runners_->progress() : 0; };
    Trial trial;
    trial.co_runner = pattern;
    const Bytes bytes_before = progress();
    const Nanoseconds start = now();
    for (unsigned run = 0; run < plan_.runs; run++) {
        trial.seconds.push_back(
            to_seconds(time_command(plan_.command, plan_.critical_cpus, plan_.show_output)));
    }
    trial.co_runner_rate = rate_of(progress() - bytes_before, now() - start);
    return trial;
}

} // namespace memweir
