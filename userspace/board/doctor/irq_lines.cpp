// SPDX-License-Identifier: GPL-2.0-only
#include "board/doctor/irq_lines.h"

#include "base/file.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <sys/klog.h>

namespace memweir::doctor {
namespace {

constexpr std::size_t max_table_size = 64 << 20;
constexpr int syslog_read_all = 3;
constexpr int syslog_size = 10;

std::vector<std::string_view> words_of(std::string_view line)
{
    auto words = split(line, ' ');
    std::erase(words, "");
    return words;
}

std::string kernel_log()
{
    std::string log(std::max(klogctl(syslog_size, nullptr, 0), 0), '\0');
    log.resize(std::max(klogctl(syslog_read_all, log.data(), static_cast<int>(log.size())), 0));
    return log;
}

// The other CPU that took the most since `earlier`, if any did.
std::optional<unsigned> busiest_other(unsigned cpu, const IrqLine& line, const IrqLine& earlier)
{
    std::optional<unsigned> busiest;
    std::uint64_t most = 0;
    for (const auto& [other, count] : line.taken) {
        const auto old = earlier.taken.find(other);
        const std::uint64_t rise = count - (old == earlier.taken.end() ? 0 : old->second);
        if (other != cpu && rise > most) {
            busiest = other;
            most = rise;
        }
    }
    return busiest;
}

} // namespace

IrqLines parse_irq_lines(std::string_view interrupts)
{
    const auto rows = split(interrupts, '\n');
    const auto headings = words_of(rows.at(0)); // "CPU0", with no column for an offline CPU
    IrqLines lines;
    for (const std::string_view row : rows) {
        const auto words = words_of(row);
        if (words.size() < headings.size() + 2 ||
            (words.back() != "arm-pmu" && words.back() != "armpmu")) {
            continue;
        }
        IrqLine line;
        line.number = to_unsigned(words[0].substr(0, words[0].size() - 1)).value_or(0);
        for (std::size_t i = 0; i < headings.size(); i++) {
            const auto cpu =
                headings[i].starts_with("CPU") ? to_unsigned(headings[i].substr(3)) : std::nullopt;
            line.taken[cpu.value_or(i)] = to_unsigned(words[i + 1]).value_or(0);
        }
        lines.push_back(line);
    }
    return lines;
}

IrqLines read_irq_lines()
{
    IrqLines lines = parse_irq_lines(read_file("/proc/interrupts", max_table_size));
    const std::string log = lines.empty() ? "" : kernel_log();
    for (IrqLine& line : lines) {
        const std::string folder = fmt::format("/proc/irq/{}/", line.number);
        const std::string spurious = read_value(folder + "spurious").value_or("");
        line.affinity = read_value(folder + "smp_affinity_list").value_or("");
        line.last_unclaimed =
            spurious.substr(std::min(spurious.find("unhandled"), spurious.size()));
        line.disabled =
            log.find(fmt::format("Disabling IRQ #{}\n", line.number)) != std::string::npos;
    }
    return lines;
}

std::optional<Stray> find_stray(unsigned cpu, const IrqLines& before, const IrqLines& after)
{
    // Other cores may be taking overflows of their own, but they claim those.
    for (const IrqLine& line : after) {
        const auto earlier = std::ranges::find(before, line.number, &IrqLine::number);
        if (earlier != before.end() && earlier->last_unclaimed != line.last_unclaimed) {
            if (const auto other = busiest_other(cpu, line, *earlier)) {
                return Stray{line.number, *other, line.disabled};
            }
        }
    }
    // An earlier overflow may have cost the line its life.  It is this CPU's if its affinity says
    // so, and may be if it died on the very CPU that its affinity names.
    std::optional<Stray> possible;
    for (const IrqLine& line : after) {
        const auto other = busiest_other(cpu, line, {});
        if (line.disabled && other && line.affinity == std::to_string(cpu)) {
            return Stray{line.number, *other, true};
        }
        if (line.disabled && other && line.affinity == std::to_string(*other)) {
            possible = {line.number, *other, true};
        }
    }
    return possible;
}

} // namespace memweir::doctor
