// SPDX-License-Identifier: GPL-2.0-only
// Changes to a tree, written out as a new tree or as an overlay for it.
#pragma once

#include "board/dt/tree.h"

namespace memweir::dt {

// Sets one property.  If no node has the path, it is made as a child of the root.
struct Edit {
    std::string path;
    std::string property;
    std::string value;
    std::vector<Node> references = {}; // if any, their phandles are the value
};

std::string encode(const Cells& cells);
std::string encode(const std::vector<std::string>& strings);

std::string edited_tree(const Tree& tree, const std::vector<Edit>& edits);

// Refers to nodes by label where the tree has labels.  Otherwise it fits this very tree only.
std::string overlay_for(const Tree& tree, const std::vector<Edit>& edits);

// What a boot loader makes of the two.
std::string apply_overlay(const Tree& tree, std::string overlay);

} // namespace memweir::dt
