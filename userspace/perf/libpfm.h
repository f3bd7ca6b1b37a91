// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "perf/event.h"

namespace memweir {

// Nothing if libpfm4 does not know the name.  Throws if the event needs more than a config.
std::optional<EventCode> libpfm_encode(const std::string& name);

// The events of the core PMUs that libpfm4 has detected, one for each unit mask.
std::vector<NamedEvent> libpfm_events();

} // namespace memweir
