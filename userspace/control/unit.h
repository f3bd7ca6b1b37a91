// SPDX-License-Identifier: GPL-2.0-only
// From a systemd unit to its cgroup.
#pragma once

#include "control/cgroup.h"

namespace memweir {

// Adds ".service" to a bare name, as systemctl does.  Throws UsageError.
std::string parse_unit_name(std::string_view text);

struct UnitGroup {
    Group group;
    bool known; // false: systemd has no such unit, and the default slice is assumed
};

// Where the unit runs, or will run.  Asks systemctl.
UnitGroup locate_unit(std::string_view name);
Group cgroup_of_unit(std::string_view name);

// The warning for one that is not known.
std::string unknown_unit(std::string_view name, const Group& assumed);

// As locate_unit(), from what "systemctl show" has printed.
UnitGroup unit_from_properties(const std::string& name, std::string_view properties);

} // namespace memweir
