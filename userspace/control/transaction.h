// SPDX-License-Identifier: GPL-2.0-only
// Changes to the administrator's settings, all or nothing.  The caller has lock_settings().
#pragma once

#include "control/settings.h"

#include <functional>

namespace memweir {

// Throws if the module, as it is set now, is sure to refuse `changes`.  Writes nothing.
// Returns all settings as they would be afterwards.
Settings check_settings(const Module& module, const Settings& changes);

// If the module refuses a write, undoes those before it and throws with the cause and the cure.
// A group that it leaves idle is removed.
void apply_settings(Module& module, const Settings& changes);

// These remove limits and monitors.  They read little, as they run under the limits they lift.
void clear_cpus(Module& module, const CpuList& cpus);
// Returns how many groups it removed.
std::size_t clear_groups(Module& module, const std::function<bool(const Group&)>& chosen);
// Both of those, and protect_priority.
void clear_all(Module& module);

// The lowest limit that the module accepts.
Rate lowest_limit(std::uint64_t period_us, std::uint64_t bytes_per_event);

} // namespace memweir
