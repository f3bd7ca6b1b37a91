// SPDX-License-Identifier: GPL-2.0-only
// toml++ itself.  Version 3.3 asserts, or with NDEBUG assumes, that "[" is followed by a key.
// Without either it reports the mistake like any other, so the system's build will not do.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
