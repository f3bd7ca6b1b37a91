// SPDX-License-Identifier: GPL-2.0-only
// Reaching CPUs that a cpuset has set aside, as is usual for real-time cores.
#pragma once

#include "base/cpu_list.h"

namespace memweir {

// Those of `cpus` that the cpuset in which we were started has.
CpuList within_reach(const CpuList& cpus);

// Pins the calling thread to those, if there are any.
void pin_if_within_reach(const CpuList& cpus);

// As pin_to(), but if need be it first moves into a cpuset that has them all, or back into our
// own.  That moves every thread of the process.
void move_to(const CpuList& cpus);

} // namespace memweir
