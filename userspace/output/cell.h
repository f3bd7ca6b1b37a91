// SPDX-License-Identifier: GPL-2.0-only
// One value of a result, as people read it and as programs do.  Its texts may hold any bytes.
#pragma once

#include "base/units.h"
#include "output/json.h"

namespace memweir {

struct Cell {
    Cell(); // no value: "-", an empty field, null
    Cell(std::string_view text);
    Cell(const std::string& text) : Cell(std::string_view(text)) {}
    Cell(const char* text) : Cell(std::string_view(text)) {}
    Cell(Json value); // a list or an object, which only JSON shows
    template <typename Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Cell(Number number) : Cell(Json(+number).text())
    {
        json = number;
        rank = static_cast<double>(number);
    }
    template <typename T>
    Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell())
    {
    }

    // Out of line, as every report would otherwise compile its own copy of them.
    Cell(const Cell& other);
    Cell& operator=(const Cell& other);
    ~Cell();

    // The same value, in other words for people, and perhaps for CSV and metrics.
    [[nodiscard]] Cell as(std::string text, std::optional<std::string> field = {}) const;

    std::string shown = "-"; // in text and HTML
    std::string exact;       // in CSV and metrics; a metric with no value is +Inf
    double rank = 0;
    Json json;
};

Cell or_none(std::string_view text); // no value if it is empty
Cell spelled(std::string_view text); // for what has been through printable() already
Cell time_cell(Nanoseconds length);
Cell size_cell(Bytes size);
Cell rate_cell(Rate rate); // "max", and no value, if it is unlimited

} // namespace memweir
