// SPDX-License-Identifier: GPL-2.0-only
// What a long measurement has to say before its result.
#pragma once

#include <functional>
#include <string_view>

namespace memweir {

struct Progress {
    using Listener = std::function<void(std::string_view)>;

    Listener remark;
    Listener warn;
    Listener trial; // a line for each, with no newline
};

} // namespace memweir
