// SPDX-License-Identifier: GPL-2.0-only
// Finds steps, for "tune" and "trace" alike.  Events go in, in the order of time, and steps come
// out, in no order.  It needs nothing of the machine.
#pragma once

#include "steps/chains.h"

namespace memweir {

class StepFinder {
public:
    // It judges a thread's first wake-ups once it has seen enough to know its habit, but waits
    // for no longer than `patience`.
    static constexpr Nanoseconds usual_patience = 500 * millisecond;
    StepFinder(const std::vector<Aim>& aims, Nanoseconds patience, std::function<void(Step&&)> out);
    StepFinder(const StepFinder&) = delete;
    StepFinder& operator=(const StepFinder&) = delete;

    void take(const KernelEvent& event) { wakes_.take(event); }
    // For scopes with a deadline.  They may nest.
    void scope_began(Nanoseconds time, int tid, std::string_view name, Nanoseconds deadline);
    void scope_ended(Nanoseconds time, int tid, std::string_view name);
    // No step that has begun can be trusted to end.
    void events_lost(Nanoseconds time);
    void scopes_lost(Nanoseconds time, int tid);

    // Those that have not come out, as they stand at `time`.  With no patience, that is all.
    [[nodiscard]] std::vector<Step> under_way(Nanoseconds time) const;
    // They come out, and that is the end.
    void finish(Nanoseconds time);

private:
    struct Pupil {
        std::vector<Wake> wakes;
        std::optional<Habit> habit;
        std::size_t studied = 0; // of the wake-ups, for a habit before it is learnt
        bool learnt = false;
        bool matters = false;
    };
    struct Thread {
        std::optional<Wake> last_begin{};
        std::optional<Nanoseconds> release{}; // that no scope has begun from
        Nanoseconds period = 0;
        bool active = false;
        std::vector<Step> scopes{};
        std::optional<Step> last_scope{}; // that began from a release
        std::optional<Nanoseconds> gone{};
    };
    struct Pending {
        Act act;
        std::shared_ptr<Pupil> pupil;
    };

    void queue(Act&& act);
    static void learn(Pupil& pupil, const Wake& wake);
    void judge_until(Nanoseconds time);
    void judge(const Act& act, Pupil* pupil);
    static Turn turn_of(const Wake& wake, const std::optional<Habit>& habit, const Thread& thread);
    static void begin_scope(const Act& act, Thread& thread);
    void end_scope(const Act& act, Thread& thread);
    static void add_scopes(std::vector<Step>& steps, const Thread& thread, Nanoseconds time);

    std::vector<Aim> aims_;
    Nanoseconds patience_;
    std::function<void(Step&&)> out_;
    Wakes wakes_;
    std::unordered_map<int, std::shared_ptr<Pupil>> pupils_;
    std::deque<Pending> pending_;
    std::deque<Chains> chains_;
    std::unordered_map<int, Thread> threads_;
};

} // namespace memweir
