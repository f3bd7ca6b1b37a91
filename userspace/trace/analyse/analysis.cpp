// SPDX-License-Identifier: GPL-2.0-only
#include "trace/analyse/analysis.h"

#include "base/format.h"
#include "base/text.h"
#include "output/table.h"

#include <algorithm>
#include <cmath>

namespace memweir::trace {
namespace {

Cell shown_as(std::int64_t number, std::string text)
{
    Cell cell(number);
    cell.shown = std::move(text);
    return cell;
}

Table make_table(const std::vector<std::string>& headings,
                 const std::vector<std::vector<Cell>>& rows, std::string Cell::*form)
{
    const auto has_column = [](const std::string& heading) {
        return heading != "-" && heading != "+";
    };
    Table table({});
    for (const std::string& heading : headings) {
        if (has_column(heading)) {
            table.add_column(heading);
        }
    }
    for (const auto& row : rows) {
        std::vector<std::string> cells;
        cells.reserve(row.size());
        for (std::size_t i = 0; i < row.size(); i++) {
            if (has_column(headings[i])) {
                cells.push_back(row[i].*form);
            }
        }
        table.add(std::move(cells));
    }
    return table;
}

} // namespace

Cell::Cell() = default;
Cell::Cell(std::string_view text) : shown(text), exact(text), json(text) {}
Cell::Cell(std::int64_t number)
    : shown(std::to_string(number)), exact(shown), rank(static_cast<double>(number)), json(number)
{
}
Cell::Cell(const Cell& other) = default;
Cell& Cell::operator=(const Cell& other) = default;
Cell::~Cell() = default;

Cell time_cell(Nanoseconds length)
{
    return shown_as(length, format_duration(length));
}

Cell moment_cell(Nanoseconds time)
{
    return shown_as(time, fmt::format("{}.{:09}", time / second, time % second));
}

Cell held_cell(const Reader& reader, Nanoseconds length)
{
    const bool known = length > 0 || reader.has(Kind::hold) || reader.has(Kind::task_hold) ||
                       reader.info("module") == "absent";
    return known ? time_cell(length) : Cell();
}

Cell size_cell(Bytes size)
{
    return shown_as(static_cast<std::int64_t>(size), format_size(size));
}

Cell share_cell(double part, double whole)
{
    Cell cell;
    if (whole > 0) {
        cell.rank = std::round(1e5 * part / whole) / 1e3;
        cell.shown = fmt::format("{:.2f}%", cell.rank);
        cell.exact = fmt::format("{:.3f}", cell.rank);
        cell.json = cell.rank;
    }
    return cell;
}

Sheet::Sheet(std::string_view key, std::string_view title, std::string_view columns)
    : key_(key), title_(title)
{
    for (const std::string_view column : split(columns, ',')) {
        const auto parts = split(trim(column), ':');
        keys_.emplace_back(parts.front());
        headings_.emplace_back(parts.back());
    }
}

void Sheet::add(std::initializer_list<Cell> cells)
{
    rows_.emplace_back(cells).resize(keys_.size());
}

void Sheet::add(const std::vector<Cell>& cells)
{
    rows_.emplace_back(cells).resize(keys_.size());
}

void Sheet::keep_top(std::string_view column, std::size_t rows)
{
    const auto index =
        static_cast<std::size_t>(std::find(keys_.begin(), keys_.end(), column) - keys_.begin());
    std::stable_sort(rows_.begin(), rows_.end(), [&](const auto& one, const auto& other) {
        return one.at(index).rank > other.at(index).rank;
    });
    left_out_ = rows_.size() - std::min(rows, rows_.size());
    rows_.resize(rows_.size() - left_out_);
}

std::string Sheet::text() const
{
    const std::string table = make_table(headings_, rows_, &Cell::shown).text();
    const auto lines = split(table, '\n');
    const auto note = static_cast<std::size_t>(std::find(headings_.begin(), headings_.end(), "+") -
                                               headings_.begin());
    std::string text = printable(title_) + '\n';
    for (std::size_t line = 0; line <= rows_.size(); line++) {
        text.append(lines.at(line)) += '\n';
        if (line > 0 && note < headings_.size() && !rows_[line - 1][note].exact.empty()) {
            text += "    " + printable(rows_[line - 1][note].shown) + '\n';
        }
    }
    return text + (left_out_ > 0 ? fmt::format("and {} more: see --top\n", left_out_) : "");
}

std::string Sheet::csv() const
{
    return make_table(keys_, rows_, &Cell::exact).csv();
}

Json Sheet::json() const
{
    Json rows = Json::array();
    for (const auto& row : rows_) {
        Json object = Json::object();
        for (std::size_t i = 0; i < keys_.size(); i++) {
            object.set(keys_[i], row[i].json);
        }
        rows.push(std::move(object));
    }
    return rows;
}

Sheets::Sheets() = default;
Sheets::~Sheets() = default;

Sheet& Sheets::add(std::string_view key, std::string_view title, std::string_view columns)
{
    return all.emplace_back(key, title, columns);
}

void analyse(Reader& reader, Timeline& timeline, const Analyses& analyses, Nanoseconds until)
{
    while (const Event* event = reader.next(until)) {
        timeline.take(*event);
        for (const auto& analysis : analyses) {
            analysis->take(*event, timeline);
        }
    }
}

void Summary::add(Nanoseconds length)
{
    least = count++ == 0 ? length : std::min(least, length);
    most = std::max(most, length);
    add_to(total, length);
}

void add_to(std::int64_t& total, std::int64_t amount)
{
    total = std::clamp(total + std::clamp(amount, -latest_time, latest_time), -latest_time,
                       latest_time);
}

bool Ranking::admits(std::int64_t score) const
{
    return rows_.size() < most_ || (most_ > 0 && score > rows_.rbegin()->first);
}

void Ranking::add(std::int64_t score, std::initializer_list<Cell> row)
{
    rows_.emplace(score, row);
    if (rows_.size() > most_) {
        rows_.erase(std::prev(rows_.end()));
    }
}

void Ranking::fill(Sheet& sheet) const
{
    for (const auto& [score, row] : rows_) {
        sheet.add(row);
    }
}

std::string name_task(const Reader& reader, int tid)
{
    return fmt::format("{} ({})", reader.task_name(tid), tid);
}

} // namespace memweir::trace
