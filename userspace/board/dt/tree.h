// SPDX-License-Identifier: GPL-2.0-only
// A flattened device tree that has been checked to be well formed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memweir::dt {

using Node = int; // libfdt's offset
using Cells = std::vector<std::uint32_t>;

inline constexpr std::size_t max_tree_size = 4 << 20;

class Tree {
public:
    // Throws, saying what `blob` is instead, unless it is a whole tree.  `name` is for messages.
    Tree(std::string_view blob, std::string name);

    static constexpr Node root = 0;

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::string_view blob() const { return {blob_.data(), blob_.size()}; }

    // In the order of the file.
    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
    [[nodiscard]] std::vector<Node> children(Node node) const;
    [[nodiscard]] std::optional<Node> parent(Node node) const;
    [[nodiscard]] std::optional<Node> at_path(const std::string& path) const;
    [[nodiscard]] std::optional<Node> with_phandle(std::uint32_t phandle) const;

    [[nodiscard]] std::string_view name_of(Node node) const;
    [[nodiscard]] std::string path(Node node) const;
    // 0 if it has none.
    [[nodiscard]] std::uint32_t phandle(Node node) const;
    // Only a tree that was compiled with -@ has labels.
    [[nodiscard]] std::optional<std::string> label(Node node) const;

    [[nodiscard]] std::optional<std::string_view> property(Node node, const char* name) const;
    // These are empty if the property is missing.
    [[nodiscard]] Cells cells(Node node, const char* name) const;
    [[nodiscard]] std::vector<std::string> strings(Node node, const char* name) const;
    [[nodiscard]] std::string text(Node node, const char* name) const;

    [[nodiscard]] bool compatible(Node node, std::string_view with) const;
    [[nodiscard]] bool enabled(Node node) const;

private:
    void index();

    std::string name_;
    std::vector<char> blob_;
    std::vector<Node> nodes_;
    std::map<Node, Node> parents_;
    std::map<std::uint32_t, Node> phandles_;
};

// Passes on the result of a libfdt call, and throws if it is an error.
int checked(int result);

// A DTB file, or a folder laid out as /proc/device-tree is.
Tree load_tree(const std::string& path);

// The tree that the running kernel has.
bool has_live_tree();
Tree load_live_tree();

} // namespace memweir::dt
