// SPDX-License-Identifier: GPL-2.0-only
// The full-screen view of "top", and the only user of ncurses.
#pragma once

#include "control/frame.h"

struct screen;

namespace memweir::cli {

class TopScreen {
public:
    // Throws if the terminal's description is missing, or it cannot move its cursor.
    TopScreen(std::vector<std::string> notes, bool cgroups);
    ~TopScreen();
    TopScreen(const TopScreen&) = delete;
    TopScreen& operator=(const TopScreen&) = delete;

    void show(const Frame& frame);
    // Handles keys and resizing for up to `duration`.  False once the user has asked to quit.
    bool wait(Nanoseconds duration);
    // The key c changes it.
    [[nodiscard]] bool wants_cgroups() const { return cgroups_; }

private:
    void draw();
    void draw_core(int row, const CoreUsage& core) const;

    screen* screen_;
    std::vector<std::string> notes_;
    bool cgroups_;
    Frame frame_;
    Rate peak_ = 100 * MiB; // a full bar, where there is no limit
    int first_core_ = 0;
};

} // namespace memweir::cli
