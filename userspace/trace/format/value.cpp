// SPDX-License-Identifier: GPL-2.0-only
#include "trace/format/value.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstring>

namespace memweir::app {
namespace {

constexpr int widest = 1024;
constexpr std::size_t longest_message = 8192;

template <typename Number>
std::string shortest(Number number)
{
    char text[32];
    return {text, std::to_chars(text, text + sizeof(text), number).ptr};
}

std::int64_t extend_sign(std::uint64_t word, unsigned size)
{
    const unsigned unused = 64 - 8 * size;
    return static_cast<std::int64_t>(word << unused) >> unused;
}

std::string number_text(unsigned type, std::uint64_t word, unsigned size)
{
    char hex[16];
    switch (type) {
    case MEMWEIR_TYPE_SIGNED:
        return shortest(extend_sign(word, size));
    case MEMWEIR_TYPE_REAL:
        return size == sizeof(float)
                   ? shortest(std::bit_cast<float>(static_cast<std::uint32_t>(word)))
                   : shortest(std::bit_cast<double>(word));
    case MEMWEIR_TYPE_POINTER:
        return "0x" + std::string(hex, std::to_chars(hex, hex + sizeof(hex), word, 16).ptr);
    default:
        return shortest(word);
    }
}

bool is_integer(const Value& value)
{
    return value.type == MEMWEIR_TYPE_SIGNED || value.type == MEMWEIR_TYPE_UNSIGNED;
}

// One conversion of a format.  It takes what it reads from the front of `format` and `values`.
class Conversion {
public:
    Conversion(std::string_view& format, std::span<const Value>& values, unsigned long_size)
        : format_(format), values_(values), flags_(take_any_of("-+ #0'")), width_(take_number())
    {
        if (!take_any_of(".").empty()) {
            precision_ = take_number();
        }
        const std::string_view length = take_any_of("hlLqjzt");
        size_ = length.empty()                                    ? 4
                : length == "hh"                                  ? 1
                : length == "h"                                   ? 2
                : length == "l" || length == "z" || length == "t" ? long_size
                                                                  : 8;
    }

    [[nodiscard]] std::string apply(char letter, const Value& value) const
    {
        const auto among = [letter](std::string_view letters) {
            return letters.find(letter) != std::string_view::npos;
        };
        if (is_integer(value) && among("di")) {
            return print("lld", precision_, static_cast<long long>(extend_sign(value.word, size_)));
        }
        if (is_integer(value) && among("ouxX")) {
            return print(std::string("ll") + letter, precision_,
                         value.word & (~0ULL >> (64 - 8 * size_)));
        }
        if (value.type == MEMWEIR_TYPE_REAL && among("aAeEfFgG")) {
            return print({letter}, precision_, std::bit_cast<double>(value.word));
        }
        const std::string text = is_integer(value) && letter == 'c'
                                     ? std::string(1, static_cast<char>(value.word))
                                     : to_text(value);
        return print("s", letter == 's' ? precision_ : -1, text.c_str());
    }

private:
    std::string_view take_any_of(std::string_view letters)
    {
        const std::string_view taken = format_.substr(0, format_.find_first_not_of(letters));
        format_.remove_prefix(taken.size());
        return taken;
    }

    int take_number()
    {
        std::int64_t number = 0;
        if (take_any_of("*").empty()) {
            const std::string_view digits = take_any_of("0123456789");
            std::from_chars(digits.data(), digits.data() + digits.size(), number);
        } else if (!values_.empty()) {
            number = extend_sign(values_.front().word, sizeof(int));
            values_ = values_.subspan(1);
        }
        return static_cast<int>(std::clamp<std::int64_t>(number, -widest, widest));
    }

    template <typename Argument>
    [[nodiscard]] std::string print(const std::string& conversion, int precision,
                                    Argument argument) const
    {
        char text[longest_message];
        const std::string format = "%" + std::string(flags_) + "*.*" + conversion;
        return std::snprintf(text, sizeof(text), format.c_str(), width_, precision, argument) < 0
                   ? ""
                   : text;
    }

    std::string_view& format_;
    std::span<const Value>& values_;
    std::string_view flags_;
    int width_;
    int precision_ = -1;
    unsigned size_;
};

} // namespace

std::string to_text(const Value& value)
{
    if (value.type < MEMWEIR_TYPE_STRING) {
        return number_text(value.type, value.word, sizeof(value.word));
    }
    std::string text = value.type == MEMWEIR_TYPE_STRING ? value.items : "";
    const unsigned size = std::clamp<unsigned>(value.word >> 40 & 0xff, 1, 8);
    for (std::size_t at = 0; value.type == MEMWEIR_TYPE_ARRAY && at + size <= value.items.size();
         at += size) {
        std::uint64_t item = 0;
        std::memcpy(&item, value.items.data() + at, size);
        text += (at == 0 ? "" : " ") + number_text(value.word >> 32 & 0xff, item, size);
    }
    return (value.word & MEMWEIR_BLOB_CUT) != 0 ? text + "..." : text;
}

std::string to_text(std::span<const Value> values)
{
    std::string text;
    for (const Value& value : values) {
        text += (&value == values.data() ? "" : " ") + to_text(value);
    }
    return text;
}

std::string format_log(std::string_view format, std::span<const Value> values, unsigned long_size)
{
    std::string text;
    format = format.substr(0, longest_message);
    while (!format.empty()) {
        const std::string_view start = format;
        format.remove_prefix(start.starts_with("%%") ? 2 : 1);
        if (start.front() != '%' || start.starts_with("%%")) {
            text += start.front();
            continue;
        }
        const Conversion conversion(format, values, long_size == 4 ? 4 : 8);
        if (format.empty() || values.empty() || std::strchr("m$", format.front()) != nullptr) {
            text += start.substr(0, start.size() - format.size());
            continue;
        }
        text += conversion.apply(format.front(), values.front());
        format.remove_prefix(1);
        values = values.subspan(1);
    }
    if (text.ends_with('\n')) {
        text.pop_back();
    }
    return values.empty() ? text : text + " " + to_text(values);
}

} // namespace memweir::app
