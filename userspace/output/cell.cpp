// SPDX-License-Identifier: GPL-2.0-only
#include "output/cell.h"

#include "base/text.h"

namespace memweir {

Cell::Cell() = default;
Cell::Cell(std::string_view text) : shown(text), exact(text), json(text) {}
Cell::Cell(Json value) : json(std::move(value)) {}
Cell::Cell(const Cell& other) = default;
Cell& Cell::operator=(const Cell& other) = default;
Cell::~Cell() = default;

Cell Cell::as(std::string text, std::optional<std::string> field) const
{
    Cell cell = *this;
    cell.shown = std::move(text);
    cell.exact = std::move(field).value_or(exact);
    return cell;
}

Cell or_none(std::string_view text)
{
    return text.empty() ? Cell() : Cell(text);
}

Cell spelled(std::string_view text)
{
    std::string bytes;
    while (!text.empty()) {
        // It stands for a byte if printable() would have guarded its backslash.
        const std::string_view start = text.substr(0, 4);
        const bool is_byte = start.starts_with("\\x") && printable(start).starts_with("\\x5cx");
        bytes +=
            is_byte ? static_cast<char>(to_unsigned(start.substr(2), 16).value_or(0)) : text[0];
        text.remove_prefix(is_byte ? 4 : 1);
    }
    return bytes;
}

Cell time_cell(Nanoseconds length)
{
    return Cell(length).as(format_duration(length));
}

Cell size_cell(Bytes size)
{
    return Cell(size).as(format_size(size));
}

Cell rate_cell(Rate rate)
{
    return (rate == unlimited ? Cell() : Cell(rate)).as(format_rate(rate));
}

} // namespace memweir
