// SPDX-License-Identifier: GPL-2.0-only
#include "base/cpuset.h"

#include "base/error.h"
#include "base/file.h"
#include "base/machine.h"
#include "base/text.h"

#include <deque>

namespace memweir {
namespace {

struct Hierarchy {
    std::string root; // empty without cpusets
    std::string home; // the folder of the cgroup in which we were started
    std::string cpus_file;

    [[nodiscard]] std::optional<CpuList> cpus_of(const std::string& folder) const
    {
        const auto list = read_value(folder + cpus_file);
        return list ? std::optional(list->empty() ? CpuList() : parse_cpu_list(*list))
                    : std::nullopt;
    }
};

// A container may have mounted only its own part of the hierarchy.
std::string folder_in(const std::vector<std::string_view>& mount, std::string_view cgroup)
{
    const std::size_t hidden = cgroup.starts_with(mount[3]) ? mount[3].size() : 0;
    return std::string(mount[4]).append("/").append(cgroup.substr(hidden));
}

Hierarchy find_hierarchy()
{
    const std::string mounts =
        exists("/proc/self/cpuset") ? read_file("/proc/self/mountinfo", 64 << 20) : "";
    for (const std::string_view line : split(mounts, '\n')) {
        const auto mount = split(line, ' ');
        if (line.find(" - cgroup") == std::string_view::npos) {
            continue;
        }
        const std::string root(mount.at(4));
        if (exists(root + "/cpuset.effective_cpus")) { // version 1
            return {root, folder_in(mount, read_value("/proc/self/cpuset").value_or("")),
                    "/cpuset.effective_cpus"};
        }
        if (exists(root + "/cpuset.cpus.effective")) {
            const std::string own = '\n' + read_value("/proc/self/cgroup").value_or("");
            return {root, folder_in(mount, own.substr(own.rfind("\n0::") + 4)),
                    "/cpuset.cpus.effective"};
        }
    }
    return {};
}

struct Start {
    Hierarchy hierarchy = find_hierarchy();
    CpuList cpus = online_cpus();

    Start()
    {
        // A cgroup without the controller has the CPUs of its nearest ancestor with it.
        for (std::string folder = hierarchy.home; folder.size() > hierarchy.root.size();) {
            if (const auto found = hierarchy.cpus_of(folder)) {
                cpus = *found;
                return;
            }
            folder.resize(folder.rfind('/'));
        }
        cpus = hierarchy.cpus_of(hierarchy.root).value_or(cpus);
    }
};

const Start& start()
{
    static const Start found;
    return found;
}

bool enter(const std::string& folder)
{
    try {
        write_value(folder + "/cgroup.procs", "0");
        return true;
    } catch (const SystemError&) {
        return false; // not ours to enter, or one that may only have other cgroups in it
    }
}

// The shallowest, which has the fewest other limits.
bool enter_one_with(const CpuList& cpus)
{
    const Hierarchy& hierarchy = start().hierarchy;
    for (std::deque<std::string> queue{hierarchy.root}; !queue.empty(); queue.pop_front()) {
        const std::string folder = queue.front();
        if (const auto has = hierarchy.cpus_of(folder)) {
            if (without(cpus, *has).empty() && enter(folder)) {
                return true;
            }
            for (const std::string& name : list_directory(folder)) {
                queue.push_back((folder + '/').append(name));
            }
        }
    }
    return false;
}

} // namespace

CpuList within_reach(const CpuList& cpus)
{
    return without(cpus, without(cpus, start().cpus));
}

void pin_if_within_reach(const CpuList& cpus)
{
    if (const CpuList near = within_reach(cpus); !near.empty()) {
        pin_to(near);
    }
}

void move_to(const CpuList& cpus)
{
    static bool away = false;
    if (within_reach(cpus) == cpus) {
        away = away && !enter(start().hierarchy.home);
    } else if (enter_one_with(cpus)) {
        away = true;
    } else {
        require_online(cpus);
        throw Error("no cpuset that we may enter has " + name_cpus(cpus),
                    "choose CPUs of one cpuset, such as " + format_cpu_list(start().cpus) +
                        "; only root can enter another");
    }
    pin_to(cpus);
}

} // namespace memweir
