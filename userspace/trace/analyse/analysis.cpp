// SPDX-License-Identifier: GPL-2.0-only
#include "trace/analyse/analysis.h"

#include "base/format.h"

#include <algorithm>
#include <cmath>

namespace memweir::trace {

Cell moment_cell(Nanoseconds time)
{
    return Cell(time).as(fmt::format("{}.{:09}", time / second, time % second));
}

Cell held_cell(const Reader& reader, Nanoseconds length)
{
    const bool known = length > 0 || reader.has(Kind::hold) || reader.has(Kind::task_hold) ||
                       reader.info("module") == "absent";
    return known ? time_cell(length) : Cell();
}

Cell share_cell(std::int64_t part, std::int64_t whole)
{
    if (whole <= 0) {
        return {};
    }
    const double percent =
        std::round(1e5 * static_cast<double>(part) / static_cast<double>(whole)) / 1e3;
    return Cell(percent).as(fmt::format("{:.2f}%", percent), fmt::format("{:.3f}", percent));
}

Sheet& Sheets::add(std::string_view key, std::string_view title, std::string_view columns)
{
    return all.emplace_back(Titled{Sheet(columns), std::string(key), std::string(title)});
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
