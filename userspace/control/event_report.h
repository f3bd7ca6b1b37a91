// SPDX-License-Identifier: GPL-2.0-only
// What "events" prints, as text or JSON.
#pragma once

#include "control/module.h"
#include "output/sheet.h"
#include "perf/event.h"

namespace memweir {

// What each of them counts; without the module, what it would pick.
std::string render_counted(const Module& module, const CpuList& cpus, Form form);

// Those of `cpu` that have each of the words in their name or description.
std::vector<NamedEvent> find_events(unsigned cpu, const std::vector<std::string>& words);
std::string render(const std::vector<NamedEvent>& events, Form form);

} // namespace memweir
