// SPDX-License-Identifier: GPL-2.0-only
// Gives policy/wakes.c the records of the kernel's tracepoints, as the module gives it its hooks.
#pragma once

#include "perf/tracepoint.h"
#include "steps/policy.h"

#include <map>
#include <optional>
#include <unordered_map>

namespace memweir {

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

// They pass wake-ups on, and their work is no program's.  No event tells them but by name.
bool is_kernel_thread(std::string_view name);

class Wakes {
public:
    explicit Wakes(std::function<void(const mw_act&)> out) : out_(std::move(out)) {}

    // In the order of time.  It passes over the tracepoints that it has no use for.
    void take(const KernelEvent& event);
    void forget();
    [[nodiscard]] StepThread thread(int tid) const;
    // When it got a CPU after its last wake-up; 0 if that was not seen.
    [[nodiscard]] Nanoseconds got_cpu(int tid) const;

private:
    struct Thread : mw_waker {
        bool inherits = false;            // a normal thread, whatever priority it shows
        std::optional<Nanoseconds> ran{}; // nothing while it may still wait for a CPU
    };
    struct Reading;
    using Handler = void (Wakes::*)(const Reading&);
    struct Binding {
        Handler handler = nullptr;
        std::vector<const Field*> fields{};
    };

    static Binding bind(const Format& format);
    Thread& thread_at(int tid);
    Thread& thread_at(int tid, std::string_view name, std::int64_t prio);
    void woken(const Reading& event);
    void switched(const Reading& event);
    void exited(const Reading& event);
    void inherited(const Reading& event);
    void timer_set(const Reading& event);
    void timer_expired(const Reading& event);
    void interrupted(const Reading& event);

    std::function<void(const mw_act&)> out_;
    mw_wakes policy_{};
    std::vector<mw_act> acts_; // of one event, as no exception may pass through C
    std::unordered_map<const Format*, Binding> bindings_;
    std::unordered_map<int, Thread> threads_;
    std::unordered_map<std::uint64_t, mw_timer> timers_; // by address
    std::map<int, mw_trail> cpus_;
    std::uint64_t sleeper_ = 0; // the function of a sleep's timer, once it is known
    Nanoseconds skew_ = 0;      // of the last timer's clock that was not the monotonic one
};

} // namespace memweir
