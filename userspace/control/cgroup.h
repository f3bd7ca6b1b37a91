// SPDX-License-Identifier: GPL-2.0-only
// The cgroup v2 hierarchy: the names of its groups, and where it is mounted.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace memweir {

// A cgroup as the module names it, from the root: "/batch".  It need not exist.
struct Group {
    explicit Group(std::string from_root) : path(std::move(from_root)) {}
    auto operator<=>(const Group& other) const { return path <=> other.path; }
    bool operator==(const Group&) const = default;

    // True for itself and for its descendants.
    [[nodiscard]] bool holds(const Group& other) const;

    std::string path;
};

// Gives it one leading slash and no other spare ones.  Spaces at its end belong to it.
// Throws UsageError.
std::string parse_cgroup_path(std::string_view text);

inline constexpr std::string_view usual_cgroup_mount = "/sys/fs/cgroup";

// The text of /proc/self/mountinfo.
std::string read_mounts();

// `text` is a path from the root of the hierarchy, or one with a mount point before it.  Throws if
// the machine has only cgroup v1, or the path lies in it.
Group cgroup_named(std::string_view text, std::string_view mounts = read_mounts());

// Where its files are, or would be.  Throws if no mount shows it.
std::string cgroup_folder(const Group& group, std::string_view mounts = read_mounts());

// Nothing if the process is gone, or the kernel has never had cgroup v2 mounted.
std::optional<Group> cgroup_of(int pid);

} // namespace memweir
