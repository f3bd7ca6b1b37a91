// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/counts.h"

#include "base/error.h"
#include "base/machine.h"
#include "perf/core.h"
#include "perf/event.h"
#include "perf/ring.h"

#include <list>

namespace memweir::trace {
namespace {

constexpr unsigned counts_id = 65004;

// A PERF_RECORD_SAMPLE, as asked for below.
struct Reading {
    perf_event_header header;
    std::int32_t pid, tid;
    std::uint64_t time, members, enabled, running, switches, instructions, reads;
};

perf_event_attr attr_of(EventCode event)
{
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER3;
    attr.type = event.type;
    attr.config = event.config;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return attr;
}

class CpuCounts {
public:
    CpuCounts(unsigned cpu, std::span<const perf_event_attr> members, unsigned line_size,
              Sink& sink)
        : ring_(leader(), cpu, Ring::usual_bytes, members), line_size_(line_size),
          pages_(sink, recorder_stream + 1 + cpu)
    {
    }

    void poll()
    {
        const std::string records = ring_.take();
        for (const std::string_view record : split_records(records)) {
            Reading reading{};
            std::memcpy(&reading, record.data(), std::min(record.size(), sizeof(reading)));
            if (reading.header.type == PERF_RECORD_SAMPLE && reading.members > 1) {
                note(reading);
            } else {
                last_.reset();
            }
        }
        pages_.flush();
    }

private:
    // Not pinned, so that the module gets its counters first.
    static perf_event_attr leader()
    {
        perf_event_attr attr = attr_of({PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES});
        attr.sample_period = 1;
        attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_READ;
        attr.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        return attr;
    }

    void note(const Reading& reading)
    {
        const std::optional<Reading> last = std::exchange(last_, reading);
        // The group may have had to share the PMU, and then it has missed some of the turn.
        if (last && reading.tid != 0 && reading.time >= last->time &&
            reading.enabled - reading.running == last->enabled - last->running) {
            std::string fields;
            append(fields, std::uint64_t{ring_.cpu()});
            append(fields, reading.time - last->time);
            append(fields, reading.instructions - last->instructions);
            append(fields, (reading.reads - last->reads) * line_size_);
            pages_.add(static_cast<Nanoseconds>(reading.time), counts_id, std::max(reading.tid, 0),
                       fields);
        }
    }

    Ring ring_;
    unsigned line_size_;
    PageWriter pages_;
    std::optional<Reading> last_;
};

class CountSource : public Source {
public:
    void start(Sink& sink) override
    {
        for (const unsigned cpu : online_cpus()) {
            const Core core = core_of(cpu);
            std::vector members{attr_of({PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS})};
            if (const auto reads = parse_event_code(core.read_event)) {
                members.push_back(attr_of(*reads));
            }
            while (!members.empty()) {
                try {
                    cpus_.emplace_back(cpu, members, core.line_size, sink);
                    members.clear();
                } catch (const SystemError&) {
                    members.pop_back();
                }
            }
        }
        if (!cpus_.empty()) {
            sink.write_texts(
                Chunk::format,
                {"recorder", make_format("counts", counts_id,
                                         {"cpu", "turn_ns", "instructions", "read_bytes"})});
        }
    }

    void poll(Sink& /*sink*/) override
    {
        for (CpuCounts& cpu : cpus_) {
            cpu.poll();
        }
    }

private:
    std::list<CpuCounts> cpus_;
};

} // namespace

std::unique_ptr<Source> capture_counts()
{
    return std::make_unique<CountSource>();
}

} // namespace memweir::trace
