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
    std::string reason = {}; // where the finding alone would mislead
};

struct Coverage {
    std::vector<CoreCoverage> cores; // in the tree's order, which is Linux's if the first boots
    std::vector<Node> pmus;          // the enabled nodes of the cores' PMUs

    [[nodiscard]] Finding worst() const;
};

// "arm,cortex-a9-pmu" is one; the Exynos power unit's "samsung,exynos4412-pmu" is not.
bool is_core_pmu(std::string_view compatible);

// Whether the ARMv7 driver takes it: 32-bit kernels have no other without CONFIG_ARM_PMUV3.
bool is_armv7_pmu(std::string_view compatible);

// Whether the running kernel is a 32-bit Arm one, and has found no PMU.
bool needs_armv7_pmu();

// For each place in a node's list of interrupts, the index of its core: past the end for a node
// that is no core, which Linux skips, and nothing for a dangling reference.
using Owner = std::optional<std::size_t>;
std::vector<Owner> owners_of(const Tree& tree, Node pmu, const std::vector<CoreCoverage>& cores);

// Throws if the tree is not that of an Arm board.
Coverage check(const Tree& tree, bool armv7_only = false);

} // namespace memweir::dt
