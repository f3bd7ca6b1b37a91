// SPDX-License-Identifier: GPL-2.0-only
// The steps of one aim: who leads each, who takes part, and when the last has done.
#pragma once

#include "steps/wakes.h"

#include <deque>
#include <memory>

namespace memweir {

// What a thread's habit says of one of its wake-ups.
struct Turn {
    bool begins = false;
    bool self_led = false; // its habit is to wait for a timer or an interrupt
    // This may be part of its exit, which is so if it never begins again.
    enum class Doubt { none, after_wait, after_sleep } doubt = Doubt::none;
    Nanoseconds period = 0;
    bool unclear = false;
    bool many_callers = false; // so that one may only be the owner of a lock
};

class Chains {
public:
    Chains(Aim aim, std::function<void(Step&&)> out) : aim_(std::move(aim)), out_(std::move(out)) {}

    void wake(const Act& act, const Turn& turn);
    void rest(const Act& act);
    void end(int tid);
    void forget();
    // Those that have not been given out, as they stand at `time`.
    [[nodiscard]] std::vector<Step> under_way(Nanoseconds time) const;

private:
    struct Open {
        Step step;
        bool alone = false; // a stage, in which no other's work counts
        bool void_at_exit = false;
        int seats = 0;
        Open* next = nullptr; // of the same leader
    };
    // A thread's part in a step.  It lasts until the thread begins anew, as any sleep of its may
    // turn out to be a wait in mid-step.
    struct Seat {
        Open* open = nullptr;
        bool counts = false;
        bool active = true;
        bool by_timer = false;
        Turn::Doubt doubt = Turn::Doubt::none;
        Nanoseconds doubtful_end = 0;
        Nanoseconds until = 0;
    };

    [[nodiscard]] bool counts(const StepThread& thread, const Open& open) const;
    [[nodiscard]] static std::optional<Nanoseconds> busy_until(int tid, const Seat& seat,
                                                               Nanoseconds time);
    static void extend(Open* open, Nanoseconds time);
    void lead(const Act& act, const Turn& turn);
    void join(const Act& act, Open& open);
    void go_on(const Act& act, const Turn& turn, Open* callers);
    void leave(int tid);
    void give_out(int leader, Nanoseconds now);

    Aim aim_;
    std::function<void(Step&&)> out_;
    std::map<int, std::deque<Open>> open_; // by leader, the oldest first
    std::unordered_map<int, Seat> seats_;
};

} // namespace memweir
