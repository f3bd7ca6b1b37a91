// SPDX-License-Identifier: GPL-2.0-only
// Instrumented programs whose rings are not in our folder, or whose threads have other numbers
// for themselves than for us: those in a container.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace memweir::app {

class Stranger {
public:
    Stranger(int pid, std::string rings) : pid_(pid), rings_(std::move(rings)) {}

    [[nodiscard]] const std::string& rings() const { return rings_; }
    [[nodiscard]] std::string root() const;
    // Of the thread that it calls `tid`; 0 if that has gone unseen.
    int our_id(int tid);

private:
    int pid_;
    std::string rings_;
    std::map<int, int> ids_;
};

// The processes of these threads.  It takes root.
std::vector<Stranger> strangers_among(const std::vector<int>& tids);

} // namespace memweir::app
