// SPDX-License-Identifier: GPL-2.0-only
// The steps of some threads and their descendants, live.  The scheduler's events come through
// perf, which leaves nothing behind when we are killed.
#pragma once

#include "perf/step.h"

#include <functional>
#include <memory>

namespace memweir {

struct ScopeEvent {
    Nanoseconds time = 0;
    int tid = 0;
    std::string name;
    std::optional<Nanoseconds> deadline; // if it begins a deadline scope
    bool ends = false;
    bool after_loss = false;
};

// What instrumented programs have written since the last call.  Empty in a build without tracing.
using ScopeSource = std::function<std::vector<ScopeEvent>()>;

struct SeenStep : Step {
    std::string thread; // its name; empty for a scope
};

// As much of it as the kernel keeps.
std::string thread_name(std::string_view name);

class StepWatcher {
public:
    // It sees real-time threads, those with one of `names`, and deadline scopes.
    StepWatcher(const std::vector<std::string>& names, ScopeSource scopes);
    ~StepWatcher();

    // Forgets all threads, and all that has happened.
    void restart();
    void follow(int tid);

    // The steps that have ended since the last call.  Throws if events were lost.  Unless `last`,
    // it leaves the latest for the next call, as other CPUs may yet report earlier ones.
    std::vector<SeenStep> take(bool last);
    // After the last take().
    [[nodiscard]] std::vector<SeenStep> unfinished() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace memweir
