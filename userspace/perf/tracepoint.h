// SPDX-License-Identifier: GPL-2.0-only
// Where a tracepoint's fields are in its records.  No accessor reads outside a record.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace memweir {

// The number at `offset`, or 0 if it is not all there.
template <typename T>
T peek(std::string_view bytes, std::size_t offset = 0)
{
    T value{};
    if (offset <= bytes.size() && sizeof(T) <= bytes.size() - offset) {
        std::memcpy(&value, bytes.data() + offset, sizeof(T));
    }
    return value;
}

struct Field {
    enum class Style { number, signed_number, address, real, text, located_text, array };

    std::string name;
    std::size_t offset = 0;
    std::size_t size = 0; // a text of size 0 runs to the end of the event
    Style style = Style::number;
    std::size_t element_size = 1; // of an array

    [[nodiscard]] bool is_text() const
    {
        return style == Style::text || style == Style::located_text;
    }
    [[nodiscard]] std::int64_t number(std::string_view data) const;
    [[nodiscard]] std::string_view text(std::string_view data) const;
    // Appends the value for people.  Text is printable, and not in quotes.
    void print(std::string& out, std::string_view data) const;
};

struct Format {
    unsigned id = 0;
    std::string name;
    std::vector<Field> fields; // without those that all tracepoints have

    [[nodiscard]] const Field* find(std::string_view field) const;
    [[nodiscard]] const Field& at(std::string_view field) const; // throws Error
};

// From the text of a tracefs "format" file.  Throws Error.
Format parse_format(std::string_view text);
// Of the running kernel's "SYSTEM/EVENT".  Throws Error.
Format read_format(std::string_view event);

} // namespace memweir
