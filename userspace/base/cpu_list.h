// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace memweir {

// Ascending, with no CPU twice.
using CpuList = std::vector<unsigned>;

// The most that Linux can be built for.
inline constexpr unsigned max_cpus = 8192;

// As in taskset: "0,2-5,8-14:2".  Throws UsageError, also for an empty list.
CpuList parse_cpu_list(std::string_view text);
std::string format_cpu_list(const CpuList& cpus);
// "CPU 1" or "CPUs 1-3".
std::string name_cpus(const CpuList& cpus);

bool contains(const CpuList& cpus, unsigned cpu);
CpuList without(const CpuList& cpus, const CpuList& others);

} // namespace memweir
