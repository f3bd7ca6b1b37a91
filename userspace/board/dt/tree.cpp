// SPDX-License-Identifier: GPL-2.0-only
#include "board/dt/tree.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <libfdt.h>

namespace memweir::dt {
namespace {

using namespace std::string_view_literals;

constexpr int max_depth = 64;
constexpr std::uint32_t oldest_version = 16;

[[noreturn]] void refuse_foreign(std::string_view blob, const std::string& name)
{
    const auto refusal = [&](std::string_view what, const std::string& cure) {
        return Error(fmt::format("{} is {}", quote(name), what), cure);
    };
    if (blob.starts_with("\x1f\x8b"sv)) {
        throw refusal("compressed", "unpack it with gunzip");
    }
    if (blob.starts_with("\xd7\xb7\xab\x1e"sv)) {
        throw refusal("an Android table of device trees", "take one out with 'mkdtboimg dump'");
    }
    if (blob.find("/dts-v1/") != std::string_view::npos) {
        throw refusal("device tree source", "compile it: dtc -o board.dtb board.dts");
    }
    throw refusal(blob.empty() ? "empty" : "not a device tree blob",
                  "give the .dtb file that the boot loader passes to the kernel");
}

} // namespace

int checked(int result)
{
    if (result < 0) {
        throw Error(fmt::format("cannot build the device tree: {}", fdt_strerror(result)));
    }
    return result;
}

Tree::Tree(std::string_view blob, std::string name)
    : name_(std::move(name)), blob_(blob.begin(), blob.end())
{
    const std::string copy_again = "copy or compile it again";
    if (!blob.starts_with("\xd0\x0d\xfe\xed"sv)) {
        refuse_foreign(blob, name_);
    }
    if (blob.size() < sizeof(fdt_header) || blob.size() < fdt_totalsize(blob_.data())) {
        throw Error(fmt::format("{} is truncated after {} bytes", quote(name_), blob.size()),
                    copy_again);
    }
    const int status = fdt_version(blob_.data()) < oldest_version
                           ? -FDT_ERR_BADVERSION
                           : fdt_check_full(blob_.data(), blob_.size());
    if (status != 0) {
        throw Error(fmt::format("{} is damaged: {}", quote(name_), fdt_strerror(status)),
                    copy_again);
    }
    index();
}

// libfdt searches the whole tree for each parent and each phandle.
void Tree::index()
{
    std::vector<Node> ancestors;
    int depth = 0;
    for (Node node = root; node >= 0 && depth >= 0;
         node = fdt_next_node(blob_.data(), node, &depth)) {
        if (depth > max_depth || fdt_get_name(blob_.data(), node, nullptr) == nullptr) {
            throw Error(fmt::format("{} is damaged: it has no root, or more than {} levels",
                                    quote(name_), max_depth));
        }
        ancestors.resize(depth);
        if (depth > 0) {
            parents_.emplace(node, ancestors.back());
        }
        ancestors.push_back(node);
        nodes_.push_back(node);
        if (phandle(node) != 0) {
            phandles_.emplace(phandle(node), node);
        }
    }
}

std::vector<Node> Tree::children(Node node) const
{
    std::vector<Node> found;
    Node child = 0;
    fdt_for_each_subnode(child, blob_.data(), node)
    {
        found.push_back(child);
    }
    return found;
}

std::optional<Node> Tree::parent(Node node) const
{
    const auto found = parents_.find(node);
    return found == parents_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Node> Tree::at_path(const std::string& path) const
{
    const Node node = fdt_path_offset(blob_.data(), path.c_str());
    return node < 0 ? std::nullopt : std::optional(node);
}

std::optional<Node> Tree::with_phandle(std::uint32_t phandle) const
{
    const auto found = phandles_.find(phandle);
    return found == phandles_.end() ? std::nullopt : std::optional(found->second);
}

std::string_view Tree::name_of(Node node) const
{
    return fdt_get_name(blob_.data(), node, nullptr);
}

std::string Tree::path(Node node) const
{
    std::string path;
    for (; node != root; node = parents_.at(node)) {
        path.insert(0, "/" + std::string(name_of(node)));
    }
    return path.empty() ? "/" : path;
}

std::uint32_t Tree::phandle(Node node) const
{
    return fdt_get_phandle(blob_.data(), node);
}

std::optional<std::string> Tree::label(Node node) const
{
    const auto symbols = at_path("/__symbols__");
    if (!symbols || phandle(node) == 0) {
        return std::nullopt;
    }
    const std::string wanted = path(node) + '\0';
    int offset = 0;
    fdt_for_each_property_offset(offset, blob_.data(), *symbols)
    {
        const char* name = nullptr;
        int length = 0;
        const void* value = fdt_getprop_by_offset(blob_.data(), offset, &name, &length);
        if (value != nullptr && length >= 0 &&
            std::string_view(static_cast<const char*>(value), length) == wanted) {
            return name;
        }
    }
    return std::nullopt;
}

std::optional<std::string_view> Tree::property(Node node, const char* name) const
{
    int length = 0;
    const void* value = fdt_getprop(blob_.data(), node, name, &length);
    if (value == nullptr || length < 0) {
        return std::nullopt;
    }
    return std::string_view(static_cast<const char*>(value), length);
}

Cells Tree::cells(Node node, const char* name) const
{
    const std::string_view bytes = property(node, name).value_or("");
    Cells cells(bytes.size() / sizeof(fdt32_t));
    for (std::size_t i = 0; i < cells.size(); i++) {
        cells[i] = fdt32_ld(reinterpret_cast<const fdt32_t*>(bytes.data()) + i);
    }
    return cells;
}

std::vector<std::string> Tree::strings(Node node, const char* name) const
{
    std::vector<std::string> strings;
    for (const std::string_view part : split(property(node, name).value_or(""), '\0')) {
        if (!part.empty()) {
            strings.emplace_back(part);
        }
    }
    return strings;
}

std::string Tree::text(Node node, const char* name) const
{
    const std::string_view bytes = property(node, name).value_or("");
    return std::string(bytes.substr(0, bytes.find('\0')));
}

bool Tree::compatible(Node node, std::string_view with) const
{
    const auto all = strings(node, "compatible");
    return std::ranges::find(all, with) != all.end();
}

bool Tree::enabled(Node node) const
{
    const std::string status = text(node, "status");
    return !property(node, "status") || status == "okay" || status == "ok";
}

} // namespace memweir::dt
