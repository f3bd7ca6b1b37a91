// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memweir {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// Text pasted from a web page or a document brings no-break spaces with it.
std::string with_plain_spaces(std::string_view text);

// Keeps empty fields.  The views point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// The whole text as a number with no sign or prefix; nothing if it is not one, or too large.
std::optional<std::uint64_t> to_unsigned(std::string_view text, int base = 10);

// As to_unsigned(), but "0x" selects hexadecimal.
std::optional<std::uint64_t> to_code(std::string_view text);

// Valid UTF-8 with no control character: every other byte is written as \xNN.
std::string printable(std::string_view text);

// Outside text for a message: printable, in quotes, and cut short if it is long.
std::string quote(std::string_view text);

// The candidate that `word` most likely misspells, or nothing.
std::optional<std::string> suggest(std::string_view word,
                                   const std::vector<std::string>& candidates);

// Breaks at spaces.  Each line starts with `indent` spaces and ends with a newline.
std::string wrap(std::string_view text, std::size_t indent, std::size_t width = 80);

} // namespace memweir
