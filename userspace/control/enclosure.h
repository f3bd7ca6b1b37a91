// SPDX-License-Identifier: GPL-2.0-only
// A cgroup with limits of its own for one command, which leaves nothing behind.
#pragma once

#include "base/file.h"
#include "control/knob.h"

namespace memweir {

class Module;

// Moves this process into a new child of its cgroup, under `limits`.  They bind it and all its
// descendants until the last has ended, however that happens; then they and the cgroup go.
// Keep the descriptors until exec(), and have no other thread.
[[nodiscard]] std::array<UniqueFd, 2> enclose(const Module& module, const KnobValues& limits);

} // namespace memweir
