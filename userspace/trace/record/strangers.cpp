// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/strangers.h"

#include "base/format.h"
#include "base/text.h"
#include "trace/record/collector.h"

#include <filesystem>
#include <memweir/trace_ring.h>

namespace memweir::app {
namespace {

namespace fs = std::filesystem;

// The last on that line of a thread's status, which for NSpid is the innermost; 0 if it has gone.
int id_in_status(int tid, std::string_view key)
{
    const std::string status = read_value(fmt::format("/proc/{}/status", tid)).value_or("");
    for (const std::string_view line : split(status, '\n')) {
        if (line.starts_with(key)) {
            return static_cast<int>(to_unsigned(split(line, '\t').back()).value_or(0));
        }
    }
    return 0;
}

} // namespace

std::string Stranger::root() const
{
    return fmt::format("/proc/{}/root", pid_);
}

int Stranger::our_id(int tid)
{
    if (!ids_.contains(tid)) {
        for (const std::string& name : list_directory(fmt::format("/proc/{}/task", pid_))) {
            const auto ours = static_cast<int>(to_unsigned(name).value_or(0));
            ids_[id_in_status(ours, "NSpid:")] = ours;
        }
    }
    return ids_[tid];
}

// Its own mapping leads to the rings, wherever they are, and follows no link that it has planted.
std::vector<Stranger> strangers_among(const std::vector<int>& tids)
{
    std::set<int> pids;
    for (const int tid : tids) {
        pids.insert(id_in_status(tid, "Tgid:"));
    }
    std::vector<Stranger> strangers;
    for (const int pid : pids) {
        const fs::path folder = fmt::format("/proc/{}/map_files", pid);
        for (const std::string& range : list_directory(folder)) {
            std::error_code gone;
            const fs::path name = fs::read_symlink(folder / range, gone).filename();
            if (name.native().starts_with(MEMWEIR_RING_PREFIX) &&
                (id_in_status(pid, "NSpid:") != pid ||
                 !fs::equivalent(folder / range, ring_folder() / name, gone))) {
                strangers.emplace_back(pid, folder / range);
                break;
            }
        }
    }
    return strangers;
}

} // namespace memweir::app
