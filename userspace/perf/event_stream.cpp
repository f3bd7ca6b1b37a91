// SPDX-License-Identifier: GPL-2.0-only
#include "perf/event_stream.h"

#include "base/error.h"
#include "perf/counter.h"

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

namespace memweir {
namespace {

// 10,000 events and more.
constexpr std::size_t ring_bytes = MiB;

perf_event_attr attributes_for(const Format& format)
{
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER3;
    attr.type = PERF_TYPE_TRACEPOINT;
    attr.config = format.id;
    attr.sample_period = 1;
    attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return attr;
}

} // namespace

EventStream::EventStream(const std::vector<Source>& sources, const CpuList& cpus)
{
    for (const Source& source : sources) {
        ids_.push_back(source.format.id);
    }
    for (const unsigned cpu : cpus) {
        const Ring& ring = rings_.emplace_back(attributes_for(sources[0].format), cpu, ring_bytes);
        for (std::size_t i = 1; i < sources.size(); i++) {
            const auto& [format, filter] = sources[i];
            const std::string action = "cannot follow " + format.name + " on " + name_cpus({cpu});
            const int fd =
                events_.emplace_back(open_event(attributes_for(format), every_task, cpu, action))
                    .get();
            if ((!filter.empty() && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter.c_str()) != 0) ||
                ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd()) != 0) {
                throw SystemError(action, errno);
            }
        }
    }
}

std::vector<EventStream::Event> EventStream::take(Nanoseconds horizon)
{
    constexpr std::size_t tid_offset = sizeof(perf_event_header) + 4;
    constexpr std::size_t time_offset = tid_offset + 4;
    constexpr std::size_t raw_offset = time_offset + 8 + 4;
    constexpr std::size_t longest_record = 256;

    for (Ring& ring : rings_) {
        const std::string records = ring.take();
        // The kernel's own word of a loss comes only with the next event, which may be too late.
        lost_ |= records.size() + longest_record > ring_bytes;
        for (const std::string_view record : split_records(records)) {
            const auto header = peek<perf_event_header>(record);
            const auto id = std::ranges::find(ids_, peek<std::uint16_t>(record, raw_offset));
            if (header.type == PERF_RECORD_SAMPLE && id != ids_.end()) {
                waiting_.push_back({peek<Nanoseconds>(record, time_offset),
                                    static_cast<std::size_t>(id - ids_.begin()), ring.cpu(),
                                    std::max(peek<int>(record, tid_offset), 0),
                                    std::string(record.substr(raw_offset))});
            }
        }
    }
    std::ranges::stable_sort(waiting_, {}, &Event::time);
    const auto later = std::ranges::upper_bound(waiting_, horizon, {}, &Event::time);
    std::vector<Event> events(std::move_iterator(waiting_.begin()), std::move_iterator(later));
    waiting_.erase(waiting_.begin(), later);
    return events;
}

void EventStream::discard()
{
    for (Ring& ring : rings_) {
        ring.take();
    }
    waiting_.clear();
    lost_ = false;
}

} // namespace memweir
