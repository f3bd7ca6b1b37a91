// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/plan.h"

#include "base/error.h"
#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/status.h"

namespace memweir {

std::string BenchPlan::subject() const
{
    return group      ? "cgroup " + group->path
           : pid != 0 ? describe(process_of(pid))
                      : join(command, " ");
}

std::string BenchPlan::company() const
{
    std::vector<std::string> paths;
    for (const Group& limited : limited_groups) {
        paths.push_back(limited.path);
    }
    return (co_runners_stay() ? "whatever runs"
            : beside.empty()  ? "memory hogs"
                              : "'" + beside + "'") +
           (paths.empty() ? " on " + name_cpus(co_runner_cpus) : " in " + join(paths, " and "));
}

CpuList BenchPlan::counting_cpus() const
{
    return limited_groups.empty() ? co_runner_cpus : online_cpus();
}

void BenchPlan::place(const CpuList& default_critical_cpus)
{
    // A cgroup is limited wherever it runs.
    const bool apart = limited_groups.empty();
    if (critical_cpus.empty()) {
        critical_cpus = without(default_critical_cpus, apart ? co_runner_cpus : CpuList());
    }
    if (co_runner_cpus.empty()) {
        co_runner_cpus = without(online_cpus(), critical_cpus);
    }
    if (critical_cpus.empty() ||
        (apart &&
         (co_runner_cpus.empty() || without(co_runner_cpus, critical_cpus) != co_runner_cpus))) {
        throw UsageError("the command and its co-runners need separate CPUs, at least one each",
                         fmt::format("divide {} with --critical-cpus and --cpus, or give "
                                     "--limit-cgroup",
                                     name_cpus(online_cpus())));
    }
}

} // namespace memweir
