// SPDX-License-Identifier: GPL-2.0-only
// Changes to the administrator's settings.  Each is one write, which the module takes whole or not
// at all, so writers need no lock among them.
#pragma once

#include "control/watches.h"

namespace memweir {

enum class OtherGroups { stay, go };

// Throws with the cause and the cure if the module refuses.  A group that is left idle is removed.
// `watches` replace those that there are.
void apply_settings(Module& module, const Settings& changes, OtherGroups others = OtherGroups::stay,
                    const std::optional<Watches>& watches = {});

// Throws if the module, as it is set now, is sure to refuse `changes`.  Writes nothing.
// Returns all settings as they would be afterwards.
Settings check_settings(const Module& module, const Settings& changes);

// These remove limits and monitors.
void clear_cpus(Module& module, const CpuList& cpus);
// Those of all CPUs, and every group, deadline and kind of protection; protect_max is as loaded
// again.
void clear_all(Module& module);

// The lowest limit that the module accepts.
Rate lowest_limit(std::uint64_t period_us, std::uint64_t bytes_per_event);

} // namespace memweir
