// SPDX-License-Identifier: GPL-2.0-only
// Trials of the subject, as tune and verify both make them.
#pragma once

#include "measure/progress.h"
#include "tuning/stage.h"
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

class Bench {
public:
    Bench(const Module& regulator, BenchPlan wanted, Progress listeners, ScopeSource scopes = {});
    virtual ~Bench() = default;

    // These three come first, in this order.  A command starts on `default_cpus`; with deadlines,
    // the critical CPUs are then those on which its threads may run.  `ahead` is for
    // try_settings().
    const Survey& place(const CpuList& default_cpus, const Settings& ahead = {});
    const Trial& run_alone();
    std::vector<Trial> run_contended();

    // With `changes` on top of the administrator's settings, and for steps a period that sweeps
    // their phases.  It is cut short once it cannot meet `cut_off`, if that is given.
    Trial run(std::string_view label, std::optional<CoRunner> co_runner, Settings changes,
              const Target* cut_off = nullptr);
    // Stops the co-runners, and lets the administrator's settings bind again.
    void finish();

    // Fails at once, instead of minutes into the work, if the module refuses `changes`.  All that
    // is virtual is so that tests can put a model in the machine's place.
    virtual void try_settings(const Settings& changes) { stage().ask(changes); }

    const Module& module;
    BenchPlan plan;
    const Progress progress;

protected:
    // Throws if a deadline has no step.
    virtual Survey survey();
    virtual Trial measure(std::optional<CoRunner> co_runner, const Settings& changes,
                          const Target* cut_off);

private:
    // Returns whether to go on.
    using Sink = std::function<bool(const SeenStep&)>;

    Stage& stage();
    [[nodiscard]] std::optional<std::size_t> deadline_of(const SeenStep& step) const;
    [[nodiscard]] CpuList own_cpus(const Settings& changes) const;
    void reset();
    std::unique_ptr<Child> start_run();
    void end_run(Child& child) const;
    // One run, of either kind.  They fill in all of `trial` but the steps.
    void time_run(Trial& trial);
    void watch_run(Trial& trial, const CpuList& own_cpus, const Sink& sink);

    ScopeSource scopes_;
    std::optional<Stage> stage_;
    std::unique_ptr<StepWatcher> watcher_; // only with deadlines
    Survey survey_;
    Trial alone_;
    bool has_run_ = false;
    std::unique_ptr<Child> reset_; // what it leaves running lasts until the next
};

} // namespace memweir
