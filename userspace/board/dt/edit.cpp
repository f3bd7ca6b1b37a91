// SPDX-License-Identifier: GPL-2.0-only
#include "board/dt/edit.h"

#include "base/format.h"
#include "base/text.h"

#include <libfdt.h>

namespace memweir::dt {
namespace {

constexpr std::size_t room_for_edits = 512 << 10;
constexpr std::uint32_t unresolved = 0xffffffff;

// A tree that is being written.  Every write moves the nodes after it, so it goes by paths.
class Draft {
public:
    Draft() : blob_(room_for_edits, '\0') { checked(fdt_create_empty_tree(fdt(), size())); }
    explicit Draft(const Tree& tree) : blob_(tree.blob().size() + room_for_edits, '\0')
    {
        checked(fdt_open_into(tree.blob().data(), fdt(), size()));
    }

    void* fdt() { return blob_.data(); }

    void set(const std::string& path, const std::string& property, const std::string& value)
    {
        checked(fdt_setprop(fdt(), make(path), property.c_str(), value.data(),
                            static_cast<int>(value.size())));
    }

    void append(const std::string& path, const std::string& property, const std::string& value)
    {
        checked(fdt_appendprop(fdt(), make(path), property.c_str(), value.data(),
                               static_cast<int>(value.size())));
    }

    std::string finish()
    {
        checked(fdt_pack(fdt()));
        return blob_.substr(0, fdt_totalsize(fdt()));
    }

private:
    [[nodiscard]] int size() const { return static_cast<int>(blob_.size()); }

    Node make(const std::string& path)
    {
        Node node = Tree::root;
        for (const std::string_view name : split(path, '/')) {
            const int length = static_cast<int>(name.size());
            if (length > 0) {
                const Node child = fdt_subnode_offset_namelen(fdt(), node, name.data(), length);
                node = checked(child != -FDT_ERR_NOTFOUND
                                   ? child
                                   : fdt_add_subnode_namelen(fdt(), node, name.data(), length));
            }
        }
        return node;
    }

    std::string blob_;
};

class Overlay {
public:
    explicit Overlay(const Tree& tree) : tree_(tree) {}

    void add(const Edit& edit)
    {
        const std::string node =
            tree_.at_path(edit.path) ? fragment_for(edit.path) : fragment_for("/") + edit.path;
        Cells phandles;
        for (const Node target : edit.references) {
            const auto offset = static_cast<std::uint32_t>(phandles.size() * sizeof(fdt32_t));
            phandles.push_back(refer_to(target, node, edit.property, offset));
        }
        draft_.set(node, edit.property, phandles.empty() ? edit.value : encode(phandles));
    }

    std::string finish() { return draft_.finish(); }

private:
    std::string fragment_for(const std::string& path)
    {
        const auto [entry, added] =
            fragments_.try_emplace(path, fmt::format("/fragment@{}", fragments_.size()));
        if (added) {
            draft_.set(entry->second, "target-path", path + '\0');
        }
        return entry->second + "/__overlay__";
    }

    std::uint32_t refer_to(Node target, const std::string& node, const std::string& property,
                           std::uint32_t offset)
    {
        if (const auto label = tree_.label(target)) {
            draft_.append("/__fixups__", *label,
                          fmt::format("{}:{}:{}", node, property, offset) + '\0');
            return unresolved;
        }
        if (tree_.phandle(target) != 0) {
            return tree_.phandle(target);
        }
        // The overlay brings the node a phandle, which the boot loader renumbers.
        const auto [entry, added] = phandles_.try_emplace(target, phandles_.size() + 1);
        if (added) {
            draft_.set(fragment_for(tree_.path(target)), "phandle", encode(Cells{entry->second}));
        }
        draft_.append("/__local_fixups__" + node, property, encode(Cells{offset}));
        return entry->second;
    }

    const Tree& tree_;
    Draft draft_;
    std::map<std::string, std::string> fragments_;
    std::map<Node, std::uint32_t> phandles_;
};

std::uint32_t provide_phandle(Draft& draft, const std::string& path)
{
    const Node node = checked(fdt_path_offset(draft.fdt(), path.c_str()));
    std::uint32_t phandle = fdt_get_phandle(draft.fdt(), node);
    if (phandle == 0) {
        checked(fdt_generate_phandle(draft.fdt(), &phandle));
        draft.set(path, "phandle", encode(Cells{phandle}));
    }
    return phandle;
}

} // namespace

std::string encode(const Cells& cells)
{
    std::string bytes;
    for (const std::uint32_t cell : cells) {
        const fdt32_t stored = cpu_to_fdt32(cell);
        bytes.append(reinterpret_cast<const char*>(&stored), sizeof(stored));
    }
    return bytes;
}

std::string encode(const std::vector<std::string>& strings)
{
    return join(strings, std::string(1, '\0')) + '\0';
}

std::string edited_tree(const Tree& tree, const std::vector<Edit>& edits)
{
    Draft draft(tree);
    for (const Edit& edit : edits) {
        Cells phandles;
        for (const Node target : edit.references) {
            phandles.push_back(provide_phandle(draft, tree.path(target)));
        }
        draft.set(edit.path, edit.property, phandles.empty() ? edit.value : encode(phandles));
    }
    return draft.finish();
}

std::string overlay_for(const Tree& tree, const std::vector<Edit>& edits)
{
    Overlay overlay(tree);
    for (const Edit& edit : edits) {
        overlay.add(edit);
    }
    return overlay.finish();
}

std::string apply_overlay(const Tree& tree, std::string overlay)
{
    Draft draft(tree);
    checked(fdt_overlay_apply(draft.fdt(), overlay.data()));
    return draft.finish();
}

} // namespace memweir::dt
