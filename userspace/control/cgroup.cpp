// SPDX-License-Identifier: GPL-2.0-only
#include "control/cgroup.h"

#include "base/error.h"
#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "base/units.h"

#include <algorithm>
#include <cerrno>
#include <memweir_ranges.h>

namespace memweir {
namespace {

struct Mount {
    std::string root; // the cgroup that is seen at the mount point
    std::string point;
    bool v2;
};

// What follows `folder` in `path`: empty, or starting with a slash.
std::optional<std::string> below(std::string_view folder, std::string_view path)
{
    folder = folder == "/" ? "" : folder;
    if (!path.starts_with(folder) || (path.size() > folder.size() && path[folder.size()] != '/')) {
        return std::nullopt;
    }
    return std::string(path == "/" ? "" : path.substr(folder.size()));
}

std::string unescape(std::string_view field)
{
    return replace_all(replace_all(replace_all(field, "\\040", " "), "\\011", "\t"), "\\134", "\\");
}

// The longest mount point comes first.
std::vector<Mount> cgroup_mounts(std::string_view mounts)
{
    std::vector<Mount> found;
    for (const std::string_view line : split(mounts, '\n')) {
        const auto fields = split(line, ' ');
        const auto dash = std::ranges::find(fields, "-");
        if (dash - fields.begin() >= 6 && fields.end() - dash >= 2 &&
            (dash[1] == "cgroup" || dash[1] == "cgroup2")) {
            found.push_back({unescape(fields[3]), unescape(fields[4]), dash[1] == "cgroup2"});
        }
    }
    std::ranges::stable_sort(found, std::greater(), [](const Mount& m) { return m.point.size(); });
    return found;
}

void refuse_only_v1(const std::vector<Mount>& mounts)
{
    if (!mounts.empty() && std::ranges::none_of(mounts, &Mount::v2)) {
        throw Error("this machine has only cgroup v1 mounted, and groups need cgroup v2",
                    "boot with systemd.unified_cgroup_hierarchy=1, or limit cores with --cpus");
    }
}

} // namespace

bool Group::holds(const Group& other) const
{
    return below(path, other.path).has_value();
}

std::string parse_cgroup_path(std::string_view text)
{
    const auto refusal = [&](std::string_view why) {
        return UsageError(fmt::format("{} is not a cgroup's path: {}", quote(text), why),
                          "give one such as /batch; /proc/PID/cgroup has a process's");
    };
    // A name may end with spaces, but has no line break.
    std::string_view rest = text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
    rest.remove_suffix(rest.ends_with("\r\n") ? 2 : rest.ends_with('\n') ? 1 : 0);
    rest.remove_prefix(rest.starts_with("0::/") ? 3 : 0); // as pasted from that file
    if (rest.empty()) {
        throw refusal("it is empty");
    }
    if (rest.find_first_of(std::string_view("\n\0", 2)) != std::string_view::npos) {
        throw refusal("it has a line break or a NUL");
    }
    std::string path;
    for (const std::string_view name : split(rest, '/')) {
        if (name == "." || name == "..") {
            throw refusal("it has . or .. in it");
        }
        path += name.empty() ? "" : "/" + std::string(name);
    }
    return path.empty() ? "/" : path;
}

std::string read_mounts()
{
    return read_file("/proc/self/mountinfo", 64 * MiB);
}

Group cgroup_named(std::string_view text, std::string_view mounts)
{
    const std::string given = parse_cgroup_path(text);
    std::vector<Mount> known = cgroup_mounts(mounts);
    refuse_only_v1(known);
    // It means the same before the hierarchy is mounted.
    known.push_back({"/", std::string(usual_cgroup_mount), true});
    const auto mount = std::ranges::find_if(
        known, [&](const Mount& m) { return below(m.point, given).has_value(); });
    if (mount != known.end() && !mount->v2) {
        throw Error(quote(given) + " is in a cgroup v1 hierarchy, and groups need cgroup v2",
                    "give the path on the line of /proc/PID/cgroup that starts with 0::");
    }
    Group group(mount == known.end()
                    ? given
                    : parse_cgroup_path(mount->root + below(mount->point, given).value_or("")));
    if (group.path.size() > MW_GROUP_PATH_MAX) {
        throw UsageError(fmt::format("{} is longer than {} bytes", quote(text), MW_GROUP_PATH_MAX),
                         "limit one of its ancestors, or shorten its name");
    }
    return group;
}

std::string cgroup_folder(const Group& group, std::string_view mounts)
{
    const std::vector<Mount> known = cgroup_mounts(mounts);
    refuse_only_v1(known);
    for (const Mount& mount : known) {
        if (const auto rest = mount.v2 ? below(mount.root, group.path) : std::nullopt) {
            return mount.point + *rest;
        }
    }
    throw Error("no mount of cgroup v2 shows " + quote(group.path),
                "mount it: mount -t cgroup2 none /sys/fs/cgroup");
}

std::optional<Group> cgroup_of(int pid)
{
    std::string text;
    try {
        text = read_file(fmt::format("/proc/{}/cgroup", pid));
    } catch (const SystemError& error) {
        if (error.code() == EMFILE || error.code() == ENFILE) {
            throw;
        }
    }
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with("0::")) {
            return Group(std::string(line.substr(3)));
        }
    }
    return std::nullopt;
}

} // namespace memweir
