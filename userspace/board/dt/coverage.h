// SPDX-License-Identifier: GPL-2.0-only
// Which PMU interrupt a tree gives each core, by the rules of Linux's arm_pmu_platform.c.
#pragma once

#include "board/dt/tree.h"

namespace memweir::dt {

// From worst to best.
enum class Finding {
    no_node,      // no enabled PMU node takes in this core
    no_interrupt, // a node, but no usable interrupt
    shared,       // one interrupt for several cores
    guessed,      // its own, but only by its place in the list
    described,
};

std::string_view name_of(Finding finding);
std::string_view explain(Finding finding);
bool has_interrupt(Finding finding);

struct CoreCoverage {
    Node node;
    Finding finding = Finding::no_node;
    std::optional<Node> pmu = {};
    std::string interrupt = {};
};

struct Coverage {
    std::vector<CoreCoverage> cores; // in the tree's order, which is Linux's if the first boots
    std::vector<Node> pmus;          // the enabled nodes of the cores' PMUs

    [[nodiscard]] Finding worst() const;
};

// "arm,cortex-a9-pmu" is one; the Exynos power unit's "samsung,exynos4412-pmu" is not.
bool is_core_pmu(std::string_view compatible);

// Throws if the tree is not that of an Arm board.
Coverage check(const Tree& tree);

} // namespace memweir::dt
