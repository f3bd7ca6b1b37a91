// SPDX-License-Identifier: GPL-2.0-only
// A measurement lifts limits and starts hogs, so it must not begin beside live work by accident.
#pragma once

#include "base/error.h"
#include "control/request.h"

namespace memweir {

// `sign` is a clause that says what shows the work.
Error live_work(const std::string& sign);

// The module's experiment, with nothing asked yet.  Unless `disturb`, throws if protected sections
// are being opened, which may take a second to tell.
Request begin_experiment(const Module& module, bool disturb);

} // namespace memweir
