// SPDX-License-Identifier: GPL-2.0-only
#include "control/knob.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "base/units.h"
#include "control/module.h"

#include <memweir_ranges.h>

namespace memweir {
namespace {

using Kind = Knob::Kind;

constexpr unsigned cpu_or_group = Knob::cpu | Knob::group;

constexpr Knob knobs[] = {
    {"read", "read", "read/limit", cpu_or_group, Kind::limit, 0, MW_LIMIT_MAX, true,
     "limit on reads: 200MiB/s, 200M, 210MB/s, or max"},
    {"write", "write", "write/limit", cpu_or_group, Kind::limit, 0, MW_LIMIT_MAX, true,
     "limit on write-backs"},
    {"protected_read", "protected-read", "read/protected_limit", cpu_or_group, Kind::limit, 0,
     MW_LIMIT_MAX, true, "limit on reads while protected work runs elsewhere"},
    {"protected_write", "protected-write", "write/protected_limit", cpu_or_group, Kind::limit, 0,
     MW_LIMIT_MAX, true, "the same for write-backs"},
    {"read_event", "read-event", "read/event", Knob::cpu, Kind::event, 0, 0, false,
     "what counts as a read: a name from 'events --list', a code such as r17, default or none"},
    {"write_event", "write-event", "write/event", Knob::cpu, Kind::event, 0, 0, false,
     "what counts as a write-back"},
    {"read_bytes_per_event", "read-bytes-per-event", "read/bytes_per_event", Knob::cpu, Kind::count,
     MW_RANGE_BYTES_PER_EVENT, false, "bytes that one read event stands for"},
    {"write_bytes_per_event", "write-bytes-per-event", "write/bytes_per_event", Knob::cpu,
     Kind::count, MW_RANGE_BYTES_PER_EVENT, false, "bytes that one write event stands for"},
    {"monitor", "monitor", "monitor", cpu_or_group, Kind::toggle, 0, 1, false,
     "count and sample even with no limit"},
    {"protect", "protect", "protect", Knob::group, Kind::toggle, 0, 1, false,
     "protect the group's tasks while they are on a CPU"},
    {"protect_priority", "protect-priority", "protect_priority", Knob::machine, Kind::count,
     MW_RANGE_PROTECT_PRIORITY, false,
     "protect tasks of this real-time priority or more, and SCHED_DEADLINE ones, while they are "
     "on a CPU; 0 turns it off"},
    {"period", "period", "period_us", Knob::machine, Kind::microseconds, MW_RANGE_PERIOD_US, true,
     "length of a window, 100us to 1s"},
    {"reclaim", "reclaim", "reclaim", Knob::machine, Kind::toggle, 0, 1, false,
     "let limited cores borrow the budget that others leave unused"},
    {"sharing", "sharing", "sharing", Knob::machine, Kind::sharing, 0, 0, false,
     "once every busy core has spent its budget: none (stay held), spare (run free to the end "
     "of the window) or proportional (get the budget again)"},
    {"throttle_priority", "throttle-priority", "throttle_priority", Knob::machine, Kind::count,
     MW_RANGE_THROTTLE_PRIORITY, false, "SCHED_FIFO priority of the threads that hold a core"},
    {"irq_hold", "irq-hold", "irq_hold_us", Knob::machine, Kind::microseconds, MW_RANGE_IRQ_HOLD_US,
     false, "longest wait in interrupt context, for tasks above that priority; 0us turns it off"},
    {"poll_interval", "poll-interval", "poll_us", Knob::machine, Kind::microseconds,
     MW_RANGE_POLL_US, false, "longest time between readings on a core with no overflow interrupt"},
    {"sample_events", "sample-events", "sample_events", Knob::machine, Kind::count,
     MW_RANGE_SAMPLE_EVENTS, false, "most events between two samples on a monitored core"},
};

std::string parse_microseconds(const Knob& knob, std::string_view text)
{
    const Nanoseconds time = trim(text) == "0" ? 0 : parse_duration(text);
    const auto count = static_cast<std::uint64_t>(time / microsecond);
    if (time % microsecond != 0 || count < knob.least || count > knob.most) {
        throw UsageError(fmt::format("{} is out of range", quote(text)),
                         fmt::format("give whole microseconds from {}us to {}", knob.least,
                                     format_knob(knob, std::to_string(knob.most))));
    }
    return std::to_string(count);
}

std::string parse_sysfs_limit(const Knob& knob, std::string_view text)
{
    const Rate limit = parse_limit(text);
    if (limit != unlimited && limit > knob.most) {
        throw UsageError(fmt::format("{} is out of range", quote(text)),
                         fmt::format("give at most {}, or max", format_limit_exactly(knob.most)));
    }
    return limit == unlimited ? "max" : std::to_string(limit);
}

std::string parse_sharing(std::string_view text)
{
    std::string mode = to_lower(trim(text));
    if (mode != "none" && mode != "spare" && mode != "proportional") {
        throw UsageError(fmt::format("{} is not a way of sharing", quote(text)),
                         "choose none, spare or proportional");
    }
    return mode;
}

} // namespace

std::span<const Knob> all_knobs()
{
    return knobs;
}

const Knob* find_knob(std::string_view key)
{
    for (const Knob& candidate : knobs) {
        if (candidate.key == key) {
            return &candidate;
        }
    }
    return nullptr;
}

const Knob& knob(std::string_view key)
{
    const Knob* found = find_knob(key);
    if (found == nullptr) {
        throw std::logic_error(fmt::format("there is no knob {}", key));
    }
    return *found;
}

const std::array<Direction, 2>& directions()
{
    static const std::array<Direction, 2> both = {{
        {"read", knob("read"), knob("protected_read"), knob("read_event"),
         knob("read_bytes_per_event")},
        {"write", knob("write"), knob("protected_write"), knob("write_event"),
         knob("write_bytes_per_event")},
    }};
    return both;
}

const Direction* direction_of(const Knob& knob)
{
    for (const Direction& direction : directions()) {
        if (knob.file.starts_with(direction.name)) {
            return &direction;
        }
    }
    return nullptr;
}

std::string idle_value(const Knob& knob)
{
    return knob.kind == Kind::limit ? "max" : "0";
}

std::string parse_knob(const Knob& knob, std::string_view text)
{
    switch (knob.kind) {
    case Kind::limit:
        return parse_sysfs_limit(knob, text);
    case Kind::microseconds:
        return parse_microseconds(knob, text);
    case Kind::count:
        return std::to_string(parse_count(text, knob.least, knob.most));
    case Kind::toggle:
        return parse_switch(text) ? "1" : "0";
    case Kind::sharing:
        return parse_sharing(text);
    case Kind::event:
        break;
    }
    return std::string(trim(text));
}

std::string format_knob(const Knob& knob, const std::string& value)
{
    if (knob.kind == Kind::limit) {
        return format_limit_exactly(sysfs_number(value));
    }
    if (knob.kind == Kind::toggle) {
        return value == "0" ? "false" : "true";
    }
    if (knob.kind == Kind::microseconds) {
        const std::uint64_t count = sysfs_number(value);
        return count > 0 && count % 1000 == 0 ? fmt::format("{}ms", count / 1000) : value + "us";
    }
    return value;
}

} // namespace memweir
