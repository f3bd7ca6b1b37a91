// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "base/text.h"

// Nothing in it needs an escape, but for the backslashes of those that it has.
inline bool is_safe_to_print(std::string_view text)
{
    const std::string plain = memweir::replace_all(text, "\\", "/");
    return memweir::printable(plain) == plain;
}
