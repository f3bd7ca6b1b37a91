// SPDX-License-Identifier: GPL-2.0-only
// Which of a core's events lets least traffic escape.
#pragma once

#include "measure/calibration.h"

namespace memweir {

struct Candidate {
    std::string event;
    EventCalibration found{};
};

// One direction of CPUs that are of one kind, and are set alike.
struct EventSubject {
    CpuList cpus;
    const Direction* direction = nullptr;
    CoreEvent assumed;
    std::vector<Candidate> candidates; // the assumed event first

    // Moves the calling thread to one of the CPUs.
    void measure(std::optional<Bytes> size);

    // The earliest that no other clearly beats.
    [[nodiscard]] const Candidate& best() const;
    void put_best(Settings& settings) const;
    // The command that sets the best; empty if that is set already, or dead.
    [[nodiscard]] std::string correction() const;
};

std::vector<EventSubject> event_subjects(const Settings& settings, const CpuList& cpus);

} // namespace memweir
