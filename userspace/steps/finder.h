// SPDX-License-Identifier: GPL-2.0-only
// Finds steps, for "tune" and "trace" alike.  Events go in, in the order of time, and steps come
// out, in no order.  It needs nothing of the machine.
#pragma once

#include "steps/scopes.h"
#include "steps/wakes.h"

#include <deque>
#include <memory>

namespace memweir {

class StepFinder {
public:
    // It judges a thread's first wake-ups once it has seen enough to know its habit, but waits
    // for no longer than `patience`.
    static constexpr Nanoseconds usual_patience = MW_USUAL_PATIENCE_NS;
    StepFinder(const std::vector<Aim>& aims, Nanoseconds patience, std::function<void(Step&&)> out);
    StepFinder(const StepFinder&) = delete;
    StepFinder& operator=(const StepFinder&) = delete;
    ~StepFinder();

    void take(const KernelEvent& event) { wakes_.take(event); }
    // In their place, what the module has made of them.
    void take(const mw_act& act);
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
    struct Search;

    // `action` is for the scopes, once the acts before it have been judged.
    void note(Nanoseconds time, std::function<void()> action);
    void give_out();

    std::function<void(Step&&)> out_;
    Wakes wakes_;
    Scopes scopes_;
    std::deque<std::function<void()>> notes_;
    std::vector<std::unique_ptr<Search>> searches_; // the first also serves the scopes
};

} // namespace memweir
