// SPDX-License-Identifier: GPL-2.0-only
// Where trees come from: files, and the running kernel.
#include "base/error.h"
#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "board/dt/tree.h"

#include <algorithm>
#include <cstring>
#include <libfdt.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memweir::dt {
namespace {

constexpr const char* live_blob = "/sys/firmware/fdt";
constexpr const char* live_folder = "/proc/device-tree";

mode_t type_of(const std::string& path, int (*examine)(const char*, struct stat*))
{
    struct stat status {};
    return examine(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

// A folder keeps no order.  That of the unit addresses is nearly always the original one.
bool in_address_order(const std::string& a, const std::string& b)
{
    return std::pair(a.size(), a) < std::pair(b.size(), b);
}

// NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds it
void add_folder(void* fdt, const std::string& folder, const std::string& name)
{
    std::vector<std::string> children;
    checked(fdt_begin_node(fdt, name.c_str()));
    for (const std::string& entry : list_directory(folder)) {
        const std::string path = fmt::format("{}/{}", folder, entry);
        const mode_t type = type_of(path, lstat);
        if (type == S_IFDIR) {
            children.push_back(entry);
        } else if (type == S_IFREG && access(path.c_str(), R_OK) == 0) {
            const std::string value = read_file(path, max_tree_size);
            checked(fdt_property(fdt, entry.c_str(), value.data(), static_cast<int>(value.size())));
        }
    }
    std::ranges::sort(children, in_address_order);
    for (const std::string& child : children) {
        add_folder(fdt, fmt::format("{}/{}", folder, child), child);
    }
    checked(fdt_end_node(fdt));
}

std::string flatten(const std::string& folder)
{
    if (!exists(folder + "/cpus") || !exists(folder + "/compatible")) {
        throw Error(fmt::format("{} is a folder, but not a device tree", quote(folder)),
                    "name one .dtb file, or a copy of /proc/device-tree");
    }
    std::string blob(max_tree_size, '\0');
    checked(fdt_create(blob.data(), static_cast<int>(blob.size())));
    checked(fdt_finish_reservemap(blob.data()));
    add_folder(blob.data(), folder, "");
    checked(fdt_finish(blob.data()));
    blob.resize(fdt_totalsize(blob.data()));
    return blob;
}

} // namespace

Tree load_tree(const std::string& path)
{
    return {type_of(path, stat) == S_IFDIR ? flatten(path) : read_file(path, max_tree_size), path};
}

bool has_live_tree()
{
    return exists(std::string(live_folder) + "/cpus");
}

Tree load_live_tree()
{
    if (!has_live_tree()) {
        throw Error("this kernel was not booted with a device tree",
                    "name a .dtb file; 'memweirctl doctor' checks any running machine");
    }
    // Only root may read the blob.
    return load_tree(access(live_blob, R_OK) == 0 ? live_blob : live_folder);
}

} // namespace memweir::dt
