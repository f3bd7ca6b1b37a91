// SPDX-License-Identifier: GPL-2.0-only
// fmt::format().  Until fmt 11 it is in a header that takes half as long to compile.
#pragma once

#if __has_include(<fmt/base.h>)
#include <fmt/format.h>
#else
#include <fmt/core.h>
#endif
