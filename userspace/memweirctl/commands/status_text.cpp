// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/status_text.h"

#include "base/format.h"
#include "base/text.h"
#include "control/advice.h"
#include "output/table.h"

#include <algorithm>

namespace memweir::cli {
namespace {

using Lines = std::vector<std::string>;

std::string duration(std::uint64_t microseconds)
{
    return format_duration(static_cast<Nanoseconds>(microseconds) * microsecond);
}

std::string name(const CpuStatus& cpu)
{
    return std::to_string(cpu.cpu);
}

std::string name(const GroupStatus& group)
{
    return group.group.path;
}

Bytes traffic(const CounterStatus& counter)
{
    return counter.events * counter.bytes_per_event;
}

Bytes traffic(const GroupCounterStatus& counter)
{
    return counter.bytes;
}

// Columns that would say nothing for any row are left out.
template <typename Owner>
std::string table_of(const Status& status, std::string_view heading,
                     const std::vector<Owner>& owners)
{
    const auto any = [&](std::size_t i, Rate Limits::*limit) {
        return std::ranges::any_of(
            owners, [&](const Owner& owner) { return owner.counters[i].*limit != unlimited; });
    };
    const bool protection =
        any(0, &Limits::effective_protected_limit) || any(1, &Limits::effective_protected_limit);
    const bool bursts[] = {any(0, &Limits::effective_limit), any(1, &Limits::effective_limit)};
    Table table{heading, "STATE",    ">READ LIMIT", ">WRITE LIMIT",
                ">READ", ">WRITTEN", ">HOLDS",      ">HELD"};
    if (protection) {
        table.add_column(">PROTECTED READ");
        table.add_column(">PROTECTED WRITE");
    }
    for (std::size_t i = 0; i < 2; i++) {
        if (bursts[i]) {
            table.add_column(i == 0 ? ">READ BURST" : ">WRITE BURST");
        }
    }
    for (const Owner& owner : owners) {
        const auto& [read, write] = owner.counters;
        Lines row = {name(owner),
                     owner.state,
                     format_rate(read.effective_limit),
                     format_rate(write.effective_limit),
                     format_size(traffic(read)),
                     format_size(traffic(write)),
                     std::to_string(owner.holds),
                     duration(owner.held_us)};
        if (protection) {
            row.push_back(format_rate(read.effective_protected_limit));
            row.push_back(format_rate(write.effective_protected_limit));
        }
        for (std::size_t i = 0; i < 2; i++) {
            if (const auto burst = status.burst(owner.counters[i]); bursts[i]) {
                row.push_back(burst ? format_size(*burst) : "-");
            }
        }
        table.add(row);
    }
    return owners.empty() ? "" : '\n' + table.text();
}

template <typename Owner>
void note_overrides(const std::string& who, const Owner& owner, Lines& notes)
{
    Lines own;
    for (std::size_t i = 0; i < owner.counters.size(); i++) {
        const Limits& limits = owner.counters[i];
        if (limits.limit != limits.effective_limit) {
            own.push_back(fmt::format("{} {}", directions()[i].name, format_rate(limits.limit)));
        }
        if (limits.protected_limit != limits.effective_protected_limit) {
            own.push_back(fmt::format("protected {} {}", directions()[i].name,
                                      format_rate(limits.protected_limit)));
        }
    }
    if (!own.empty()) {
        notes.push_back(
            fmt::format("{}: overridden; its own settings are {}", who, join(own, ", ")));
    }
}

void note_escaped(const std::string& who, Bytes bytes, std::size_t direction, Lines& notes)
{
    if (bytes > 0) {
        notes.push_back(fmt::format("{}: {} escaped the {} limit", who, format_size(bytes),
                                    directions()[direction].name));
    }
}

// Notes on what most machines never see, which would only widen the table.
void note(const CpuStatus& cpu, Lines& notes)
{
    const std::string who = name_cpus({cpu.cpu});
    if (!cpu.fault.empty()) {
        notes.push_back(fmt::format("{}: {}; it runs unlimited", who, printable(cpu.fault)));
    }
    if (cpu.mode == "poll") {
        notes.push_back(who +
                        ": polled, as no overflow interrupt arrives; 'memweirctl doctor' says why");
    }
    std::ranges::copy(doubts_of_scale(cpu), std::back_inserter(notes));
    note_overrides(who, cpu, notes);
    for (std::size_t i = 0; i < cpu.counters.size(); i++) {
        const CounterStatus& counter = cpu.counters[i];
        if (counter.reclaimed > 0) {
            notes.push_back(fmt::format("{}: {} of {} budget came from other cores", who,
                                        format_size(counter.reclaimed * counter.bytes_per_event),
                                        directions()[i].name));
        }
        note_escaped(who, counter.escaped * counter.bytes_per_event, i, notes);
    }
}

void note(const GroupStatus& group, Lines& notes)
{
    const std::string who = printable(group.group.path);
    if (group.state == "waiting") {
        notes.push_back(who + ": there is no such cgroup now; its settings bind when there is");
    }
    if (group.protect) {
        notes.push_back(who + ": its tasks are protected while they run");
    }
    if (group.temporary) {
        notes.push_back(who + ": temporary, and not saved");
    } else {
        note_overrides(who, group, notes);
    }
    for (std::size_t i = 0; i < group.counters.size(); i++) {
        note_escaped(who, group.counters[i].escaped, i, notes);
    }
}

void note_processes(const Status& status, Lines& notes)
{
    for (const ProcessStatus& process : status.requests) {
        if (!status.experiment || status.experiment->pid != process.pid) {
            notes.push_back(describe(process) + " adds monitors or a group's limits while it runs");
        }
    }
    if (status.experiment) {
        notes.push_back(describe(*status.experiment) +
                        " overrides the settings until its experiment ends");
    }
    for (const SectionStatus& section : status.sections) {
        notes.push_back(fmt::format(
            "{} has held a section for {}{}", describe(section.holder), duration(section.age_us),
            section.holder.stopped ? "; it is stopped, so it binds nobody" : ""));
    }
}

std::string summary(const Status& status)
{
    const Settings& global = status.global;
    std::string text =
        fmt::format("period {}, reclaim {}, sharing {}, protected sections {}\n",
                    format_knob(knob("period"), std::to_string(status.effective_period_us)),
                    global.number(knob("reclaim")) != 0 ? "on" : "off",
                    global.value(knob("sharing")), status.protectors);
    if (const std::uint64_t priority = global.number(knob("protect_priority"))) {
        text += fmt::format("tasks are protected from real-time priority {}\n", priority);
    }
    if (status.nr_sections > 0) {
        text += fmt::format("sections so far: {}, for {} in all\n", status.nr_sections,
                            duration(status.section_us));
    }
    return text;
}

} // namespace

std::string status_text(const Status& status)
{
    Lines notes;
    for (const CpuStatus& cpu : status.cpus) {
        note(cpu, notes);
    }
    for (const GroupStatus& group : status.groups) {
        note(group, notes);
    }
    note_processes(status, notes);
    return summary(status) + table_of(status, ">CPU", status.cpus) +
           table_of(status, "GROUP", status.groups) +
           (notes.empty() ? "" : '\n' + join(notes, "\n") + '\n') +
           (status.holds_tasks ? "" : '\n' + wrap(cost_of_thread_holds, 0));
}

} // namespace memweir::cli
