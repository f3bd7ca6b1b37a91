// SPDX-License-Identifier: GPL-2.0-only
// Why a step missed: what it had more of than the steps that were on time.
#pragma once

#include "trace/analyse/steps.h"

#include <array>

namespace memweir::trace {

// The on-time steps of one scope and thread, added up.
struct Usual {
    enum Part { running, held, preempted, locked, sleeping, interrupted, part_count };

    double steps = 0;
    std::array<double, part_count> parts{};
    std::map<std::string, double> inner;
    double own_bytes = 0;
    double length = 0;
    std::map<int, double> others; // bytes of each task
    double highest_rate = 0;      // of the others in any one step, in bytes a ns
    double counted_steps = 0;
    double instructions = 0;
    double bytes_read = 0;

    void add(const Account& step);
};

struct Explanation {
    std::string_view cause; // empty without the scheduler's events
    std::string culprit;
    int culprit_tid = 0; // 0 if it is no task
    std::string inner_scope;
    std::string_view confidence; // high, medium or low
    std::string evidence;
    std::string cure; // a command
    std::string cure_does;
};

struct Miss {
    int number = 0; // from 1, in order of time
    Account step;
    Explanation explanation;
};

// Call it once the reader is at its end.
Explanation explain(const Miss& miss, const Usual& usual, const Reader& reader,
                    const StepChoice& choice);

// Reads the recording to its end.
std::vector<Miss> find_misses(Reader& reader, const StepChoice& choice, std::vector<Step> steps);

} // namespace memweir::trace
