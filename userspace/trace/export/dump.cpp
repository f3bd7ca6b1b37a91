// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/text.h"
#include "output/sheet.h"
#include "trace/export/export.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

namespace memweir::trace {
namespace {

// Right-aligned.  fmt is built for size, and this is the inner loop.
void put(std::string& out, std::int64_t number, std::size_t width, char fill = ' ')
{
    char digits[24];
    const auto length =
        static_cast<std::size_t>(std::to_chars(digits, std::end(digits), number).ptr - digits);
    out.append(width - std::min(width, length), fill).append(digits, length);
}

// In quotes, so that no name can pass for another field.
void put_quoted(std::string& out, std::string_view text)
{
    const bool plain = std::all_of(text.begin(), text.end(), [](char c) {
        return c >= ' ' && c <= '~' && c != '"' && c != '\\';
    });
    out += '"';
    if (plain) {
        out += text;
    } else {
        // Each backslash is doubled, so printable() need not guard any.
        const char* between = "";
        for (const std::string_view piece : split(text, '\\')) {
            out.append(std::exchange(between, "\\\\")) +=
                replace_all(printable(piece), "\"", "\\\"");
        }
    }
    out += '"';
}

void put_values(std::string& out, const Event& event)
{
    for (const Field& field : event.type->fields) {
        out.append(1, ' ').append(field.name) += '=';
        if (field.is_text()) {
            put_quoted(out, field.text(event.data));
        } else {
            field.print(out, event.data);
        }
    }
}

void put_line(std::string& out, const Event& event, std::string_view task, Nanoseconds delta,
              std::int64_t instance)
{
    put(out, event.time / second, 6);
    put(out += '.', event.time % second, 9, '0');
    put(out += ' ', delta, 10);
    if (event.cpu == no_cpu) {
        out += "   -";
    } else {
        put(out += ' ', event.cpu, 3);
    }
    put(out += ' ', event.tid, 7);
    put_quoted(out += ' ', task);
    put(out.append(15 - std::min<std::size_t>(task.size(), 15), ' ') += ' ', event.type->id, 5);
    put(out += ' ', instance, 8);
    out.append(1, ' ').append(event.type->name);
    put_values(out, event);
    out += '\n';
}

// With `only` one type of event, each of its fields has a column.
std::string csv_keys(const EventType* only)
{
    std::vector<std::string> keys{"time_ns", "delta_ns", "cpu",      "tid",
                                  "task",    "id",       "instance", "event"};
    for (const Field& field : only != nullptr ? only->fields : std::vector{Field{"values"}}) {
        keys.push_back(field.name);
    }
    return csv_line(keys);
}

std::string csv_row(const Event& event, std::string_view task, Nanoseconds delta,
                    std::int64_t instance, const EventType* only)
{
    std::vector<std::string> fields{std::to_string(event.time),
                                    std::to_string(delta),
                                    event.cpu == no_cpu ? "" : std::to_string(event.cpu),
                                    std::to_string(event.tid),
                                    printable(task),
                                    std::to_string(event.type->id),
                                    std::to_string(instance),
                                    event.type->name};
    if (only != nullptr) {
        for (const Field& field : only->fields) {
            field.print(fields.emplace_back(), event.data);
        }
    } else {
        put_values(fields.emplace_back(), event);
        fields.back().erase(0, 1);
    }
    return csv_line(std::move(fields));
}

} // namespace

bool View::shows(const Event& event, const Reader& reader) const
{
    if (event.time < from || event.time > to) {
        return false;
    }
    const char* other = event.kind() == Kind::sched_switch ? "next_pid" : "pid";
    return !task || reader.is_called(event.tid, *task) ||
           (event.type->system == "sched" && event.type->find(other) != nullptr &&
            reader.is_called(event.integer(other), *task));
}

void dump(Reader& reader, const DumpChoice& choice, Output& output)
{
    const EventType* only = choice.types.size() == 1 ? choice.types[0] : nullptr;
    output.write(choice.csv ? csv_keys(only)
                            : "            TIME   DELTA_NS CPU     TID TASK                 ID "
                              "INSTANCE EVENT VALUES\n");
    std::unordered_map<std::uint64_t, std::int64_t> instances;
    std::string line;
    Nanoseconds last = -1;
    while (const Event* event = reader.next()) {
        // Each number that kernel code logs under is an event of its own.
        const auto number =
            static_cast<std::uint32_t>(event->kind() == Kind::log ? event->number("id") : 0);
        const std::int64_t instance = ++instances[std::uint64_t{number} << 32 | event->type->id];
        if (event->after_loss && !choice.csv && event->time >= choice.view.from &&
            event->time <= choice.view.to) {
            output.write(fmt::format("# events were lost on CPU {}\n", event->cpu));
        }
        if ((!choice.types.empty() &&
             std::count(choice.types.begin(), choice.types.end(), event->type) == 0) ||
            !choice.view.shows(*event, reader) || !choice.where.hold_for(*event)) {
            continue;
        }
        const Nanoseconds delta = last < 0 ? 0 : event->time - last;
        last = event->time;
        if (choice.csv) {
            output.write(csv_row(*event, reader.task_name(event->tid), delta, instance, only));
        } else {
            line.clear();
            put_line(line, *event, reader.task_name(event->tid), delta, instance);
            output.write(line);
        }
    }
}

} // namespace memweir::trace
