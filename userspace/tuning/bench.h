// SPDX-License-Identifier: GPL-2.0-only
// Sets the stage for a trial, as the module's experiment: the co-runners, and the settings.
#pragma once

#include "control/request.h"
#include "tuning/trial.h"

#include <memory>

namespace memweir {

class Child;
class LoadGroup;

struct BenchPlan {
    std::vector<std::string> command; // none if the subject runs already
    CpuList critical_cpus;
    CpuList co_runner_cpus;
    std::vector<CoRunner> co_runners;
    std::optional<Bytes> size;
    unsigned runs = 5;
    bool show_output = false;
    std::string beside{};                // for the shell
    std::vector<Group> limited_groups{}; // if none, the co-runners' CPUs are limited
    int pid = 0;
    std::optional<Group> group{};
    std::optional<Nanoseconds> duration{}; // of a run

    // For people; not yet printable.
    [[nodiscard]] std::string subject() const;
    [[nodiscard]] std::string company() const;
    // Whether the co-runners are somebody else's, and cannot be stopped.
    [[nodiscard]] bool co_runners_stay() const;
};

// One limit for each direction that is counted, on the plan's groups or co-runner CPUs.
void put_co_runner_limit(Settings& changes, const Knob& (*kind)(const Direction&), Rate limit,
                         const BenchPlan& plan, const Settings& present);
const Knob& plain_limit(const Direction& direction);
const Knob& protected_limit(const Direction& direction);
// The lowest that the module accepts for that.
Rate lowest_co_runner_limit(std::uint64_t period_us, const BenchPlan& plan,
                            const Settings& present);

class Bench {
public:
    // The plan's CPUs may still change, until the first co-runner starts.
    Bench(Module& module, const BenchPlan& plan);
    ~Bench();

    [[nodiscard]] const BenchPlan& plan() const { return plan_; }
    [[nodiscard]] const Module& module() const { return module_; }

    // Fails at once, instead of minutes into the work, if the module refuses `changes`.
    void try_settings(const Settings& changes) { experiment_.ask(changes); }

    // The changes for a contended trial, and for one alone.  Co-runners that stay are held to the
    // lowest limit for that.
    [[nodiscard]] Settings no_regulation() const;
    [[nodiscard]] Settings solitude() const;

    // `changes` lie on top of the administrator's settings.
    void set_stage(std::optional<CoRunner> co_runner, Settings changes);
    // By the co-runners so far: the hogs' own count, or else the module's.
    [[nodiscard]] Bytes moved() const;
    // Throws if the stage did not last.
    void check_stage();
    // On the critical CPUs, where it also leaves the calling thread if it can.
    [[nodiscard]] std::unique_ptr<Child> start_command() const;

    // Whole runs of the command.  Only alone is it an error if they fail.
    Trial alone();
    Trial timed(CoRunner co_runner, const Settings& changes);

    // Stops the co-runners, and lets the administrator's settings bind again.
    void finish();

private:
    void change_co_runners(std::optional<CoRunner> co_runner);
    [[nodiscard]] std::unique_ptr<Child> start(const std::vector<std::string>& command,
                                               const CpuList& cpus) const;
    Trial time_runs(std::optional<CoRunner> co_runner, unsigned runs);

    Module& module_;
    const BenchPlan& plan_;
    Request experiment_;
    std::optional<CoRunner> present_;
    std::unique_ptr<LoadGroup> hogs_;
    std::unique_ptr<Child> beside_;
};

// For a subject that ended with `status`, as a shell gives it, when it had the machine to itself.
[[noreturn]] void failed_alone(const BenchPlan& plan, int status);

} // namespace memweir
