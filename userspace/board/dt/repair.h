// SPDX-License-Identifier: GPL-2.0-only
// What to change in a tree so that every core can be regulated.
#pragma once

#include "board/dt/edit.h"

namespace memweir::dt {

// What the user knows better than our table of chips.
struct Knowledge {
    Cells spis; // one for each core
    bool polling = false;
    std::optional<std::uint32_t> ppi = {};
    bool armv7_only = false; // see check()
};

struct Repair {
    std::string summary;     // "describe ...": completes "would" and "to"
    std::vector<Edit> edits; // none if the tree needs nothing
    bool polling = false;    // the cores will count, but not interrupt
    bool armv7_only = false;
};

// Throws, saying what to look up, if the interrupts are not known.
Repair plan_repair(const Tree& tree, const Knowledge& knowledge = {});

// The new tree or overlay, after checking that it does what was planned.
std::string carry_out(const Tree& tree, const Repair& repair, bool as_overlay);

// What the owner of this tree should do; empty if all is well.
std::string advice_for(const Tree& tree, bool armv7_only);

} // namespace memweir::dt
