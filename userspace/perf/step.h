// SPDX-License-Identifier: GPL-2.0-only
// What a step is, for "tune" and "trace" alike.  Events go in, in the order of time, and steps
// come out.  It needs nothing of the machine.
//
// In an instrumented program a step is a deadline scope.  In any other it runs from a thread's
// wake-up to its next wait for a new period.  That is any interruptible sleep but one for a lock;
// being preempted or held, and waiting for a disk, are part of the step.  Start-up and exit are
// not steps.
#pragma once

#include "base/units.h"

#include <map>
#include <optional>
#include <vector>

namespace memweir {

struct Step {
    static constexpr int sched_deadline = 100;

    int tid = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    int priority = 0;         // 1 to 99 or sched_deadline; 0 for a normal thread, and for a scope
    std::string scope;        // empty if it comes from the scheduler's events
    Nanoseconds deadline = 0; // a scope's own

    [[nodiscard]] Nanoseconds length() const { return end - begin; }
};

// The arguments are the fields of the tracepoint that is named; `by` is its common_pid.
class StepFinder {
public:
    // sched_waking.  `in_interrupt`: common_flags has a bit of `interrupt_flags`.  It ends a step
    // only if the thread was so late that its timer fired before it could sleep.
    static constexpr unsigned interrupt_flags = 0x18;
    std::optional<Step> woken(Nanoseconds time, int pid, int prio, int by, bool in_interrupt);
    // sched_switch
    std::optional<Step> switched_out(Nanoseconds time, int prev_pid, int prev_prio,
                                     std::uint64_t prev_state);
    // task_newtask or sched_process_fork
    void born(int pid);

    // A wait for a lock is known by either of these.  The first shows only those that raise the
    // owner's priority.
    void priority_inherited(int by, int pid); // sched_pi_setprio
    void futex_entered(int by, std::uint64_t op, std::uint64_t val);
    void futex_left(int by);

    // For scopes with a deadline.  They may nest.
    void scope_began(Nanoseconds time, int tid, std::string_view name, Nanoseconds deadline);
    std::optional<Step> scope_ended(Nanoseconds time, int tid, std::string_view name);

    // Events were lost, so no step that has begun can be trusted to end.
    void scheduler_events_lost() { threads_.clear(); }
    void scopes_lost(int tid) { scopes_.erase(tid); }

    // When the thread's step began, if the scheduler's events show it in one.
    [[nodiscard]] std::optional<Nanoseconds> under_way(int tid) const;
    // The steps that are under way, as if they ended at `time`.
    [[nodiscard]] std::vector<Step> unfinished(Nanoseconds time) const;

private:
    struct Thread {
        enum class State { starting, between_steps, in_step };

        State state = State::between_steps;
        bool newborn = false; // until its first wake-up
        bool asleep = true;
        bool in_lock_call = false;
        int lock_owner = 0;
        Nanoseconds begin = 0;
        int priority = 0;
    };

    std::map<int, Thread> threads_;
    std::map<int, std::vector<Step>> scopes_;
};

} // namespace memweir
