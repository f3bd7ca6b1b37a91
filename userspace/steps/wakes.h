// SPDX-License-Identifier: GPL-2.0-only
// From the kernel's tracepoints to when each thread sleeps, and why it wakes.  None of them is a
// system call's, and any but the scheduler's may be missing.
#pragma once

#include "perf/tracepoint.h"
#include "steps/habit.h"
#include "steps/step.h"

#include <map>
#include <unordered_map>

namespace memweir {

// Being preempted or held, and an uninterruptible wait, are no rest.
struct Act {
    enum class Kind { wakes, rests, is_gone, begins_scope, ends_scope, loses_scopes, all_lost };

    Kind kind = Kind::all_lost;
    Nanoseconds time = 0;
    StepThread thread{};
    Wake wake{};
    // Of a rest: the last timer that it has set, on that timer's clock.  Of its going: when it got
    // a CPU after its last wake-up, if that was seen.
    Nanoseconds until = 0;
    std::string scope{};
    Nanoseconds deadline = 0;
};

// A record of one tracepoint.  `format` must stay where it is.
struct KernelEvent {
    const Format& format;
    std::string_view raw;
    Nanoseconds time = 0; // CLOCK_MONOTONIC
    int cpu = 0;
    int tid = 0; // of the task that runs there
    // That is the observer, whose timers are all a sleep's.
    bool is_ours = false;
};

class Wakes {
public:
    explicit Wakes(std::function<void(Act&&)> out) : out_(std::move(out)) {}

    // In the order of time.  It passes over the tracepoints that it has no use for.
    void take(const KernelEvent& event);
    void forget();
    [[nodiscard]] StepThread thread(int tid) const;

private:
    struct Thread : StepThread {
        enum class State { runs, blocked, rests, yields };

        State state = State::rests;
        bool in_kernel = false; // a kernel thread
        bool inherits = false;  // a normal thread, whatever priority it shows
        Nanoseconds rested = 0;
        std::optional<Nanoseconds> ran{}; // nothing while it may still wait for a CPU
        Nanoseconds armed = 0;
        bool armed_to_sleep = false;
        Nanoseconds until = 0;
        Wake wake{};
        std::uint64_t turns = 0;
        std::pair<int, std::uint64_t> last_call{}; // by whom, in which of its turns
        std::vector<int> callers{};                // that may wait for its reply
    };
    struct Timer {
        Wake wake;
        int setter = 0;
        Nanoseconds set = 0;
        enum class State { set, expired, used } state = State::set;
        int woke = 0;
    };
    struct Cpu {
        std::uint64_t timer = 0;     // the last that expired
        Nanoseconds interrupted = 0; // when the last handler or timer began
        Nanoseconds device = 0;      // when a device's last did
    };
    struct Reading;
    using Handler = void (Wakes::*)(const Reading&);
    struct Binding {
        Handler handler = nullptr;
        std::vector<const Field*> fields{};
    };

    static Binding bind(const Format& format);
    Thread& thread_at(int tid, std::string_view name, std::int64_t prio);
    void woken(const Reading& event);
    void switched(const Reading& event);
    void exited(const Reading& event);
    void inherited(const Reading& event);
    void timer_set(const Reading& event);
    void timer_expired(const Reading& event);
    void interrupted(const Reading& event);
    Wake cause_of(const Reading& event, Thread& thread);
    Wake call(Thread& caller, Thread& thread, Nanoseconds time);
    void rest(Thread& thread, Nanoseconds time);
    void wake(Thread& thread, Nanoseconds time, Wake cause);

    std::function<void(Act&&)> out_;
    std::unordered_map<const Format*, Binding> bindings_;
    std::unordered_map<int, Thread> threads_;
    std::unordered_map<std::uint64_t, Timer> timers_; // by address
    std::map<int, Cpu> cpus_;
    std::uint64_t sleeper_ = 0; // the function of a sleep's timer, once it is known
    Nanoseconds skew_ = 0;      // of the last timer's clock that was not the monotonic one
};

} // namespace memweir
