// SPDX-License-Identifier: GPL-2.0-only
// Times the user's program beside co-runners, as the module's experiment.
#pragma once

#include "control/request.h"
#include "tuning/trial.h"

#include <memory>

namespace memweir {

class LoadGroup;

struct BenchPlan {
    std::vector<std::string> command;
    CpuList critical_cpus;
    CpuList co_runner_cpus;
    std::vector<Pattern> patterns;
    std::optional<Bytes> size;
    unsigned runs = 5;
    bool show_output = false;
};

class Bench {
public:
    Bench(Module& module, BenchPlan plan);
    ~Bench();

    // Fails at once, instead of minutes into the work, if the module refuses `settings`.
    void try_settings(const Settings& settings) { experiment_.ask(settings); }

    // With no limit and no protection.
    Trial alone();
    Trial contended(Pattern pattern);
    // With `settings` on top of the administrator's.
    Trial regulated(Pattern pattern, const Settings& settings);

    // Stops the co-runners, and lets the administrator's settings bind again.
    void finish();

private:
    void lift_limits();
    void start_co_runners(Pattern pattern);
    Trial time_runs(std::optional<Pattern> pattern);

    Module& module_;
    BenchPlan plan_;
    Request experiment_;
    std::optional<Pattern> running_;
    std::unique_ptr<LoadGroup> co_runners_;
};

} // namespace memweir
