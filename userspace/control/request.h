// SPDX-License-Identifier: GPL-2.0-only
// Temporary settings.  They belong to a descriptor of /dev/memweir and lie over the
// administrator's, so nothing has to be put back, however this process ends.
#pragma once

#include "base/file.h"
#include "control/watches.h"

namespace memweir {

class Request {
public:
    enum class Kind {
        addition,   // can only turn monitors on, sample more often and tighten a group's limits
        experiment, // replaces any setting.  A second one is refused, with the PID of the first
    };

    Request(const Module& module, Kind kind);

    // Takes the place of all that was asked before.  If it throws, that stays in force.
    // An experiment's `watches` have the threads of the deadlines followed, for it to read their
    // acts from fd(), and replace the helpers.
    void ask(const Settings& settings, const std::optional<Watches>& watches = {});
    void withdraw() { ask({}); }

    // Close-on-exec.  The request lasts until its last copy is closed.
    [[nodiscard]] int fd() const { return device_.get(); }

private:
    const Module& module_;
    UniqueFd device_;
};

// Counting and sampling on `cpus`.
Settings monitoring(const CpuList& cpus);

// What is written to the device.  `lines` gets the setting that each line is for.
std::string format_request(const Settings& settings, std::vector<const Setting*>* lines = nullptr);

} // namespace memweir
