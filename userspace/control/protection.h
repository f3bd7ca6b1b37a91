// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "base/file.h"

namespace memweir {

// Opens a protected section for this process and its descendants.  The descriptor survives
// exec(), and the section lasts until the last copy of it is closed.
UniqueFd protect_family();

} // namespace memweir
