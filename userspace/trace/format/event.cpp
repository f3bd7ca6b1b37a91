// SPDX-License-Identifier: GPL-2.0-only
#include "trace/format/event.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <charconv>

namespace memweir::trace {
namespace {

using Style = Field::Style;

constexpr std::size_t most_fields = 256;

std::string_view within(std::string_view data, std::size_t offset, std::size_t size)
{
    return data.substr(std::min(offset, data.size()), size);
}

template <typename T>
void print_number(std::string& out, T value, int base = 10)
{
    char digits[24];
    out.append(digits, std::to_chars(digits, std::end(digits), value, base).ptr);
}

Kind kind_of(std::string_view system, std::string_view name)
{
    static constexpr std::pair<std::string_view, Kind> known[] = {
        {"sched:sched_switch", Kind::sched_switch},
        {"sched:sched_waking", Kind::waking},
        {"sched:sched_migrate_task", Kind::migrate},
        {"task:task_rename", Kind::rename},
        {"irq:irq_handler_entry", Kind::irq_entry},
        {"irq:irq_handler_exit", Kind::irq_exit},
        {"irq:softirq_entry", Kind::softirq_entry},
        {"irq:softirq_exit", Kind::softirq_exit},
        {"timer:hrtimer_expire_entry", Kind::timer},
        {"memweir:memweir_sample", Kind::sample},
        {"memweir:memweir_hold", Kind::hold},
        {"memweir:memweir_release", Kind::release},
        {"memweir:memweir_irq_hold", Kind::irq_hold},
        {"memweir:memweir_log", Kind::log},
        {"lock:futex", Kind::futex},
        {"lock:futex_return", Kind::futex_return},
        {"lock:contention_begin", Kind::contention},
        {"lock:contention_end", Kind::contention_end},
        {"recorder:system_memory", Kind::system_memory},
        {"recorder:process_memory", Kind::process_memory},
        {"recorder:user_time", Kind::user_time},
    };
    if (system == "call" || system == "return") {
        return system == "call" ? Kind::call : Kind::call_return;
    }
    if (system == "irq_vectors" && (name.ends_with("_entry") || name.ends_with("_exit"))) {
        return name.ends_with("_entry") ? Kind::irq_entry : Kind::irq_exit;
    }
    const std::string full = fmt::format("{}:{}", system, name);
    const auto* found = std::find_if(std::begin(known), std::end(known),
                                     [&](const auto& entry) { return entry.first == full; });
    return found != std::end(known) ? found->second : Kind::other;
}

// "field:char comm[16]; offset:8; size:16; signed:0;"
Field parse_field(std::string_view line)
{
    const auto parts = split(line, ';');
    const auto value = [&](std::size_t index) {
        const auto number =
            index < parts.size() ? to_unsigned(split(parts[index], ':').back()) : std::nullopt;
        if (!number || *number > UINT16_MAX) {
            throw Error("an event's format has a bad line: " + quote(line));
        }
        return static_cast<std::size_t>(*number);
    };
    const std::string_view declared = parts[0];
    const std::size_t bracket = declared.ends_with(']') ? declared.rfind('[') : declared.npos;
    const std::string_view head = declared.substr(0, bracket);
    const auto says = [&](std::string_view word) { return head.find(word) != head.npos; };

    Field field{printable(head.substr(head.rfind(' ') + 1)), value(1), value(2)};
    if (says("__data_loc char")) {
        field.style = Style::located_text;
    } else if (bracket != declared.npos && says("char ") && !says("unsigned")) {
        field.style = Style::text;
    } else if (bracket != declared.npos) {
        const std::string_view count = declared.substr(bracket + 1, declared.size() - bracket - 2);
        const std::uint64_t elements = std::max<std::uint64_t>(to_unsigned(count).value_or(0), 1);
        field.style = Style::array;
        field.element_size = elements > 1 ? std::max<std::size_t>(field.size / elements, 1) : 1;
    } else if (says("*") || field.name == "ip" || field.name == "lock" ||
               field.name.starts_with("__probe")) {
        field.style = Style::address;
    } else if (value(3) != 0) {
        field.style = Style::signed_number;
    }
    return field;
}

} // namespace

std::int64_t Field::number(std::string_view data) const
{
    const bool has_sign = style == Style::signed_number;
    switch (size) {
    case 1:
        return has_sign ? std::int64_t{peek<std::int8_t>(data, offset)}
                        : std::int64_t{peek<std::uint8_t>(data, offset)};
    case 2:
        return has_sign ? peek<std::int16_t>(data, offset) : peek<std::uint16_t>(data, offset);
    case 4:
        return has_sign ? std::int64_t{peek<std::int32_t>(data, offset)}
                        : std::int64_t{peek<std::uint32_t>(data, offset)};
    default:
        return peek<std::int64_t>(data, offset);
    }
}

std::string_view Field::text(std::string_view data) const
{
    const std::string_view bytes =
        style == Style::located_text
            ? within(data, peek<std::uint16_t>(data, offset), peek<std::uint16_t>(data, offset + 2))
            : within(data, offset, size != 0 ? size : data.size());
    return bytes.substr(0, bytes.find('\0'));
}

void Field::print(std::string& out, std::string_view data) const
{
    switch (style) {
    case Style::number:
        return print_number(out, static_cast<std::uint64_t>(number(data)));
    case Style::signed_number:
        return print_number(out, number(data));
    case Style::address:
        out += "0x";
        return print_number(out, static_cast<std::uint64_t>(number(data)), 16);
    case Style::real:
        out += fmt::format("{}", peek<double>(data, offset));
        return;
    case Style::text:
    case Style::located_text:
        out += printable(text(data));
        return;
    case Style::array:
        out += '[';
        for (std::size_t at = 0; at < within(data, offset, size).size(); at += element_size) {
            out += at > 0 ? "," : "";
            Field{{}, offset + at, element_size, Style::address}.print(out, data);
        }
        out += ']';
    }
}

const Field* EventType::find(std::string_view field) const
{
    const auto found = std::find_if(fields.begin(), fields.end(),
                                    [&](const Field& each) { return each.name == field; });
    return found != fields.end() ? &*found : nullptr;
}

EventType parse_format(std::string_view system, std::string_view format)
{
    EventType type;
    type.system = printable(system);
    for (std::string_view line : split(format, '\n')) {
        line = trim(line);
        if (line.starts_with("name: ")) {
            type.name = printable(line.substr(6));
        } else if (line.starts_with("ID: ")) {
            type.id = static_cast<std::uint16_t>(to_unsigned(line.substr(4)).value_or(0));
        } else if (line.starts_with("field:") && line.find(" common_") == line.npos) {
            type.fields.push_back(parse_field(line));
        }
    }
    if (type.name.empty() || type.id == 0 || type.fields.size() > most_fields) {
        throw Error("an event's format has no name, no id or too many fields");
    }
    type.kind = kind_of(system, type.name);
    return type;
}

std::int64_t Event::number(std::string_view field) const
{
    const Field* found = type->find(field);
    return found != nullptr ? found->number(data) : 0;
}

Nanoseconds Event::duration(std::string_view field) const
{
    return std::clamp<Nanoseconds>(number(field), 0, time);
}

std::string_view Event::text(std::string_view field) const
{
    const Field* found = type->find(field);
    return found != nullptr ? found->text(data) : std::string_view();
}

Conditions::Conditions(std::string_view text)
{
    for (const std::string_view part : split(text, ',')) {
        const std::size_t sign = std::min(part.find_first_of("<=>!"), part.size());
        const std::string_view relation =
            part.substr(sign, part.find('=', sign + 1) == sign + 1 ? 2 : 1);
        Condition condition;
        condition.field = trim(part.substr(0, sign));
        condition.text = trim(part.substr(sign + relation.size()));
        if (condition.field.empty() || condition.text.empty() || relation == "!") {
            throw UsageError(quote(part) + " is not a condition",
                             "write a field, one of = != < <= > >=, and a value: arg3>=4096");
        }
        condition.if_less = relation[0] == '<' || relation == "!=";
        condition.if_greater = relation[0] == '>' || relation == "!=";
        condition.if_equal = relation.ends_with('=') && relation != "!=";
        const bool negative = condition.text[0] == '-';
        if (const auto size = to_code(std::string_view(condition.text).substr(negative ? 1 : 0))) {
            condition.number = static_cast<std::int64_t>(negative ? 0 - *size : *size);
            condition.numeric = true;
        }
        conditions_.push_back(condition);
    }
}

void Conditions::check(const std::vector<const EventType*>& types) const
{
    for (const Condition& condition : conditions_) {
        std::vector<std::string> names;
        const Field* found = nullptr;
        for (const EventType* type : types) {
            for (const Field& field : type->fields) {
                names.push_back(field.name);
                found = field.name == condition.field ? &field : found;
            }
        }
        if (found == nullptr) {
            throw UsageError("there is no field " + quote(condition.field),
                             "the fields are: " + join(names, " "));
        }
        if (!found->is_text() && !condition.numeric) {
            throw UsageError(fmt::format("{} is a whole number, and {} is not", found->name,
                                         quote(condition.text)));
        }
    }
}

bool Conditions::hold_for(const Event& event) const
{
    return std::all_of(conditions_.begin(), conditions_.end(), [&](const Condition& condition) {
        const Field* field = event.type->find(condition.field);
        const auto holds = [&](auto value, auto wanted) {
            return value < wanted   ? condition.if_less
                   : value > wanted ? condition.if_greater
                                    : condition.if_equal;
        };
        if (field == nullptr) {
            return true;
        }
        if (field->style == Style::real) {
            return holds(peek<double>(event.data, field->offset),
                         static_cast<double>(condition.number));
        }
        return field->is_text() ? holds(field->text(event.data), std::string_view(condition.text))
                                : holds(field->number(event.data), condition.number);
    });
}

} // namespace memweir::trace
