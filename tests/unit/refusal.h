// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "base/error.h"

#include <gtest/gtest.h>

namespace memweir {

// "cause | cure" of the error that `action` throws, or "accepted".
template <typename Thrown = Error, typename Action>
std::string refusal(Action action)
{
    try {
        action();
    } catch (const Thrown& error) {
        return std::string(error.what()) + " | " + error.cure();
    }
    return "accepted";
}

inline testing::AssertionResult mentions(const std::string& text, std::string_view part)
{
    if (text.find(part) != std::string::npos) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "no \"" << part << "\" in: " << text;
}

} // namespace memweir
