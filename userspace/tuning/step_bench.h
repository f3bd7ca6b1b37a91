// SPDX-License-Identifier: GPL-2.0-only
// Trials that take the time of every step of the subject.
#pragma once

#include "tuning/bench.h"
#include "tuning/deadlines.h"
#include "tuning/step_watcher.h"

#include <map>
#include <set>

namespace memweir {

// What a first look at the subject shows of the threads that have deadlines.
struct Survey {
    CpuList cpus; // where they may run
    // The same by priority, which is 0 for a normal thread.
    std::map<int, std::set<unsigned>, std::greater<>> priorities;
    std::vector<bool> by_scope; // for each deadline: its steps are scopes
};

class StepBench {
public:
    static constexpr Nanoseconds default_duration = 2 * second;

    StepBench(Bench& bench, const Targets& targets, ScopeSource scopes);

    // These two come first, in this order.  The survey throws if a deadline has no step.
    const Survey& survey();
    const StepTrial& alone();

    // With `changes` on top of the administrator's settings, and a period that sweeps the phases.
    // It is cut short once it cannot meet `cut_off`, if that is given.
    StepTrial run(CoRunner co_runner, Settings changes, const Targets* cut_off = nullptr);

private:
    // Returns whether to go on.
    using Sink = std::function<bool(const SeenStep&)>;

    [[nodiscard]] std::optional<std::size_t> target_of(const SeenStep& step) const;
    [[nodiscard]] CpuList own_cpus(const Settings& changes) const;
    [[nodiscard]] std::vector<int> running_threads() const;
    StepTrial measure(std::optional<CoRunner> co_runner, const Settings& changes,
                      const Targets* cut_off);
    void watch(StepTrial& trial, const CpuList& own_cpus, const Sink& sink);

    Bench& bench_;
    const BenchPlan& plan_;
    Targets targets_;
    StepWatcher watcher_;
    Survey survey_;
    StepTrial alone_;
};

} // namespace memweir
