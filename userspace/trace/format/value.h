// SPDX-License-Identifier: GPL-2.0-only
// The arguments of an event, and their text.
#pragma once

#include <cstdint>
#include <memweir/trace_ring.h>
#include <span>
#include <string>

namespace memweir::app {

struct Value {
    unsigned type = MEMWEIR_TYPE_NONE;
    std::uint64_t word = 0; // a number, or the description of the items
    std::string items;      // of a string or array
};

// An array's items have spaces between them.  What the writer cut short ends in "...".
std::string to_text(const Value& value);
std::string to_text(std::span<const Value> values);

// As the writer's printf() would, whose long has `long_size` bytes.  Neither the format nor the
// values are trusted: a value that does not suit its conversion is shown as what it is.
std::string format_log(std::string_view format, std::span<const Value> values, unsigned long_size);

} // namespace memweir::app
