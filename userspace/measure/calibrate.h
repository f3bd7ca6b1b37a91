// SPDX-License-Identifier: GPL-2.0-only
// The whole of a board's calibration: its events, and its bandwidth.
#pragma once

#include "measure/climate.h"
#include "measure/event_choice.h"
#include "measure/progress.h"

namespace memweir {

struct CalibrationPlan {
    CpuList cpus;
    std::optional<Bytes> size;
    Nanoseconds duration = second; // of each pattern's bandwidth
    bool disturb = false;          // see begin_experiment()
    KnobValues events{};           // one that is given is the only one tried for its direction
};

struct Calibration {
    std::vector<EventSubject> subjects;
    std::vector<Bandwidth> loads{};
    Rate bandwidth = unlimited; // that every pattern can sustain
    Climate before{};
    Climate after{};

    // Whether a chosen event is.
    [[nodiscard]] bool dead() const;
    // The best events, and their sizes.
    [[nodiscard]] Settings found() const;
};

// If the module is loaded, this runs as its experiment.
Calibration calibrate(const Module& module, const CalibrationPlan& plan, const Progress& progress);

} // namespace memweir
