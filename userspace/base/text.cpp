// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "base/format.h"

#include <algorithm>
#include <charconv>

namespace memweir {
namespace {

// They reorder the text around them, or break its line.
bool is_layout_control(std::uint32_t code)
{
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

// Length of the printable character that starts `text`, or 0 if there is none.
std::size_t printable_length(std::string_view text)
{
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) {
        return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    }
    const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) {
        return 0;
    }
    std::uint32_t code = lead & (0x7fU >> length);
    for (std::size_t i = 1; i < length; i++) {
        const auto byte = static_cast<unsigned char>(text[i]);
        if ((byte & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (byte & 0x3fU);
    }
    // Below these a form is overlong or, for two bytes, a C1 control.
    const std::uint32_t least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least && code <= 0x10ffff && !surrogate && !is_layout_control(code) ? length : 0;
}

// Whether `text` starts as printable() might spell a byte.  It never spells "-", so systemd's
// "\x2d" can stay as it is.
bool looks_spelled(std::string_view text)
{
    if (!text.starts_with("\\x") || text.size() < 4 ||
        to_lower(text.substr(2, 2)) != text.substr(2, 2)) {
        return false;
    }
    const auto byte = to_unsigned(text.substr(2, 2), 16);
    return byte && (*byte < 0x20 || *byte >= 0x7f || *byte == '\\');
}

std::size_t edit_distance(std::string_view a, std::string_view b)
{
    std::vector<std::size_t> row(b.size() + 1);
    for (std::size_t j = 0; j < row.size(); j++) {
        row[j] = j;
    }
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); j++) {
            const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string_view trim(std::string_view text)
{
    constexpr std::string_view space = " \t\r\n\v\f";
    const std::size_t first = text.find_first_not_of(space);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string to_lower(std::string_view text)
{
    std::string lower(text);
    for (char& c : lower) {
        if (c >= 'A' && c <= 'Z') {
            c = static_cast<char>(c - 'A' + 'a');
        }
    }
    return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to)
{
    std::string result;
    for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

std::string with_plain_spaces(std::string_view text)
{
    return replace_all(replace_all(text, "\u00a0", " "), "\u202f", " ");
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> fields;
    for (;;) {
        const std::size_t end = text.find(separator);
        fields.push_back(text.substr(0, end));
        if (end == std::string_view::npos) {
            return fields;
        }
        text.remove_prefix(end + 1);
    }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator)
{
    std::string text;
    for (std::size_t i = 0; i < parts.size(); i++) {
        if (i > 0) {
            text += separator;
        }
        text += parts[i];
    }
    return text;
}

std::optional<std::uint64_t> to_unsigned(std::string_view text, int base)
{
    std::uint64_t value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value, base);
    if (error != std::errc() || stop != end) {
        return std::nullopt;
    }
    return value;
}

std::optional<std::uint64_t> to_code(std::string_view text)
{
    if (text.starts_with("0x") || text.starts_with("0X")) {
        return to_unsigned(text.substr(2), 16);
    }
    return to_unsigned(text);
}

std::string printable(std::string_view text)
{
    std::string safe;
    while (!text.empty()) {
        const std::size_t length = looks_spelled(text) ? 0 : printable_length(text);
        if (length > 0) {
            safe += text.substr(0, length);
        } else {
            safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return safe;
}

std::string quote(std::string_view text)
{
    constexpr std::size_t longest = 60;
    return fmt::format("'{}{}'", printable(text.substr(0, longest)),
                       text.size() > longest ? "..." : "");
}

std::optional<std::string> suggest(std::string_view word,
                                   const std::vector<std::string>& candidates)
{
    const std::string typed = to_lower(word.substr(0, 64));
    std::optional<std::string> best;
    std::size_t best_distance = std::max<std::size_t>(2, typed.size() / 3) + 1;
    for (const std::string& candidate : candidates) {
        const std::string name = to_lower(candidate);
        std::size_t distance = edit_distance(typed, name);
        if (typed.size() >= 3 && (name.starts_with(typed) || typed.starts_with(name))) {
            distance = std::min<std::size_t>(distance, 2);
        }
        if (distance < best_distance && distance < typed.size()) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

std::string wrap(std::string_view text, std::size_t indent, std::size_t width)
{
    std::string wrapped;
    for (const std::string_view paragraph : split(text, '\n')) {
        std::string line;
        for (const std::string_view word : split(paragraph, ' ')) {
            if (!line.empty() && line.size() + 1 + word.size() > width) {
                wrapped += line + '\n';
                line.clear();
            }
            if (!word.empty()) {
                line.append(line.empty() ? indent : 1, ' ').append(word);
            }
        }
        wrapped += line + '\n';
    }
    return wrapped;
}

} // namespace memweir
