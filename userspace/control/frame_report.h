// SPDX-License-Identifier: GPL-2.0-only
// What "top" prints.
#pragma once

#include "control/frame.h"

namespace memweir {

// As text, CSV or one line of JSON.  Only the `first` of a stream of CSV has the keys.
std::string render(const Frame& frame, Form form, bool first);

// The full screen shows these two as well.
Sheet group_table(const Frame& frame);
// Of the cgroups if the frame has them, or else of the processes.
Sheet ranking_table(const Frame& frame);

} // namespace memweir
