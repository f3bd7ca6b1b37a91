// SPDX-License-Identifier: GPL-2.0-only
// A node's interrupts, and what their controllers make of them.
#pragma once

#include "board/dt/tree.h"

namespace memweir::dt {

struct Interrupt {
    Node controller;
    Cells cells;
};

// As Linux counts them: up to the first that cannot be decoded.
std::vector<Interrupt> interrupts_of(const Tree& tree, Node node);

bool is_gic(const Tree& tree, Node controller);

// Whether each core has an instance of its own.
bool is_per_cpu(const Tree& tree, const Interrupt& interrupt);

// The phandles of the cores to which a per-CPU interrupt is confined, if it is.
std::optional<Cells> partition_of(const Tree& tree, const Interrupt& interrupt);

// "SPI 16", "PPI 7", "combiner 18.2".
std::string describe(const Tree& tree, const Interrupt& interrupt);

} // namespace memweir::dt
