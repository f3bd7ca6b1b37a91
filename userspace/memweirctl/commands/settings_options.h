// SPDX-License-Identifier: GPL-2.0-only
// The options that "set", "clear" and "run" share.
#pragma once

#include "control/knob.h"
#include "memweirctl/command.h"

namespace memweir::cli {

inline constexpr Option cgroup_option{
    "cgroup", "CGROUP", "a cgroup v2, from the root (/batch) or with its mount point"};
inline constexpr Option unit_option{"unit", "UNIT", "the cgroup of a systemd unit, running or not"};

Option option_for(const Knob& knob);

// The knobs that were given, with their values as in sysfs.
KnobValues given_knobs(const Arguments& arguments);

} // namespace memweir::cli
