// SPDX-License-Identifier: GPL-2.0-only
// What a first look at the subject shows of its steps, and of the threads that take part.
#pragma once

#include "tuning/plan.h"
#include "tuning/step_watcher.h"

namespace memweir {

struct Survey {
    CpuList cpus; // where the threads whose work counts may run
    // The same by priority, which is 0 for a normal thread.
    std::map<int, std::set<unsigned>, std::greater<>> priorities;
    std::vector<bool> by_scope; // for each deadline: its steps are scopes

    // A normal thread that a step wakes.
    struct Helper {
        std::string name;
        CpuList cpus;
        bool awaited = false; // if not, the step may still spin for it
    };
    std::vector<Helper> helpers{};
    Nanoseconds longest_step = 0;
    Nanoseconds longest_period = 0;
    // The names of the members that a step waits for, and that its leader's priority would not
    // protect.  Those that other members have too are left out.
    std::set<std::string> borrowers{};
    std::set<std::string> namesakes{}; // those
    std::set<std::string> awaited{};   // the normal members that a step waits for, whoever leads
    std::set<std::string> leaders{};   // for the deadline with no name, unless its steps are scopes
    bool polls = false;                // some scope has no release, or no priority to protect it by
};

// Of the deadline that a step is for, if it has one.  A name is a scope's before it is a thread's.
// The deadline with no name takes the scopes that are left.
std::optional<std::size_t> deadline_of(const Step& step, const Target& target);

class Surveyor {
public:
    explicit Surveyor(const BenchPlan& plan) : plan_(plan), found_(plan.target.deadlines.size()) {}

    void add(const Step& step);
    [[nodiscard]] bool found_all() const;
    // Throws unless found_all().
    [[nodiscard]] Survey survey(const StepWatcher& watcher) const;
    // For each deadline, of the kind that survey() takes.
    [[nodiscard]] std::vector<StepTimes> times() const;

private:
    struct Kind {
        std::map<int, Member> members;
        StepTimes times;
    };
    struct Found {
        Kind threads;
        Kind scopes;

        [[nodiscard]] bool by_scope() const { return !scopes.members.empty(); }
        [[nodiscard]] const Kind& chosen() const { return by_scope() ? scopes : threads; }
    };

    const BenchPlan& plan_;
    std::vector<Found> found_;
};

} // namespace memweir
