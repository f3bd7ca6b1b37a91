// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <unistd.h>

namespace memweir {

// For EACCES and EPERM.  It never tells root to run as root.
inline const char* cure_for_denial()
{
    return geteuid() != 0 ? "run as root, for example with sudo"
                          : "even root is refused here: look at the container's capabilities, "
                            "the security module, or the file's attributes";
}

} // namespace memweir
