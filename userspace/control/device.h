// SPDX-License-Identifier: GPL-2.0-only
// /dev/memweir.  Whatever is taken through it lasts as long as the descriptor.
#pragma once

#include "base/file.h"

namespace memweir {

class Module;

// For requests, which are root's.
UniqueFd open_device(const Module& module);

// Opens a protected section for this process and its descendants.  The descriptor survives
// exec(), and the section lasts until the last copy of it is closed.
UniqueFd protect_family();
// The same for the calling thread alone, and not over exec().
UniqueFd protect_thread();

// A copy that survives exec(), and a shell script's redirections.  The descriptor, with all its
// copies, keeps its request or section and can do no more: a command may drop its privileges.
UniqueFd sealed_for_command(int fd);

} // namespace memweir
