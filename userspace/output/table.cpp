// SPDX-License-Identifier: GPL-2.0-only
#include "output/table.h"

#include "base/format.h"
#include "base/text.h"
#include "output/html.h"

#include <algorithm>

namespace memweir {
namespace {

std::size_t characters(std::string_view utf8)
{
    return static_cast<std::size_t>(
        std::count_if(utf8.begin(), utf8.end(), [](char c) { return (c & 0xc0) != 0x80; }));
}

std::string csv_field(std::string cell)
{
    // A spreadsheet would run a task named "=cmd|..." as a formula.
    const bool number = cell.find_first_not_of("0123456789.", 1) == std::string::npos;
    if (cell.find_first_of("=+-@") == 0 && !number) {
        cell.insert(0, 1, '\'');
    }
    if (cell.find_first_of(",\"") == std::string::npos) {
        return cell;
    }
    std::string field = "\"";
    for (const char c : cell) {
        field.append(c == '"' ? 2 : 1, c);
    }
    return field + '"';
}

} // namespace

Table::Table(std::initializer_list<std::string_view> headings) : rows_(1)
{
    for (const std::string_view heading : headings) {
        add_column(heading);
    }
}

Table::~Table() = default;

void Table::add_column(std::string_view heading)
{
    right_aligned_.push_back(heading.starts_with('>'));
    for (auto& row : rows_) {
        row.emplace_back();
    }
    rows_.front().back() = heading.substr(right_aligned_.back() ? 1 : 0);
}

void Table::add(std::vector<std::string> cells)
{
    cells.resize(right_aligned_.size());
    for (std::string& cell : cells) {
        cell = printable(cell);
    }
    rows_.push_back(std::move(cells));
}

std::string Table::text() const
{
    std::vector<std::size_t> widths(right_aligned_.size());
    for (const auto& row : rows_) {
        for (std::size_t i = 0; i < row.size(); i++) {
            widths[i] = std::max(widths[i], characters(row[i]));
        }
    }
    std::string out;
    for (const auto& row : rows_) {
        std::string line;
        for (std::size_t i = 0; i < row.size(); i++) {
            const std::string padding(widths[i] - characters(row[i]), ' ');
            line += (right_aligned_[i] ? padding + row[i] : row[i] + padding) + "  ";
        }
        out += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return out;
}

std::string Table::csv(bool with_headings) const
{
    std::string out;
    for (std::size_t i = with_headings ? 0 : 1; i < rows_.size(); i++) {
        std::vector<std::string> fields = rows_[i];
        std::transform(fields.begin(), fields.end(), fields.begin(), csv_field);
        out += join(fields, ",") + '\n';
    }
    return out;
}

std::string Table::html() const
{
    std::string out = "<table>\n";
    for (const auto& row : rows_) {
        out += "<tr>";
        for (std::size_t i = 0; i < row.size(); i++) {
            out += fmt::format("<{0}{1}>{2}</{0}>", &row == &rows_.front() ? "th" : "td",
                               right_aligned_[i] ? " class='right'" : "", escape_html(row[i]));
        }
        out += "</tr>\n";
    }
    return out + "</table>\n";
}

} // namespace memweir
