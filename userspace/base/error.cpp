// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include <cstring>

namespace memweir {

SystemError::SystemError(const std::string& action, int code, const std::string& cure)
    : Error(action + ": " + std::strerror(code), cure), code_(code)
{
}

} // namespace memweir
