// SPDX-License-Identifier: GPL-2.0-only
// The steps that are deadline scopes.  They may nest, and the first after a release begins there.
#pragma once

#include "steps/policy.h"

#include <optional>
#include <unordered_map>

namespace memweir {

// All calls come in the order of time.
class Scopes {
public:
    explicit Scopes(std::function<void(Step&&)> out) : out_(std::move(out)) {}

    void take(const mw_act& act, const mw_turn& turn);
    void begin(Nanoseconds time, const StepThread& who, std::string name, Nanoseconds deadline);
    void end(Nanoseconds time, int tid, std::string_view name);
    void lose(int tid);
    // Before it exits.  What follows its last wake-up is no step, but the wait for a CPU is.
    void got_last_cpu(Nanoseconds time, int tid);

    [[nodiscard]] std::vector<Step> under_way(Nanoseconds time) const;

private:
    struct Thread {
        std::optional<Nanoseconds> release{}; // that no scope has begun from
        Nanoseconds period = 0;
        bool active = false;
        std::vector<Step> open{};
        std::optional<Step> last{}; // that began from a release
        std::optional<Nanoseconds> gone{};

        // A thread that has not even got to its scope since its release is in that step too.
        [[nodiscard]] std::optional<Step> unreached(Nanoseconds time) const;
    };

    std::function<void(Step&&)> out_;
    std::unordered_map<int, Thread> threads_;
};

} // namespace memweir
