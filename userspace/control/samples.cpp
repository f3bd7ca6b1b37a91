// SPDX-License-Identifier: GPL-2.0-only
#include "control/samples.h"

#include "perf/ring.h"
#include "perf/tracepoint.h"

#include <algorithm>
#include <deque>
#include <linux/perf_event.h>
#include <utility>

namespace memweir {

struct SampleStream::State {
    Field write, pid, tgid, comm, bytes;
    std::deque<Ring> rings;
    std::uint64_t lost = 0;

    [[nodiscard]] Sample decode(unsigned cpu, std::string_view raw) const
    {
        return {cpu,
                write.number(raw) != 0,
                static_cast<int>(pid.number(raw)),
                static_cast<int>(tgid.number(raw)),
                std::string(comm.text(raw)),
                static_cast<Bytes>(bytes.number(raw))};
    }
};

SampleStream::SampleStream(const CpuList& cpus) : state_(std::make_unique<State>())
{
    const Format format = read_format("memweir/memweir_sample");
    state_->write = format.at("write");
    state_->pid = format.at("pid");
    state_->tgid = format.at("tgid");
    state_->comm = format.at("comm");
    state_->bytes = format.at("bytes");
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER0;
    attr.type = PERF_TYPE_TRACEPOINT;
    attr.config = format.id;
    attr.sample_period = 1;
    attr.sample_type = PERF_SAMPLE_RAW;
    for (const unsigned cpu : cpus) {
        state_->rings.emplace_back(attr, cpu);
    }
}

SampleStream::~SampleStream() = default;

std::vector<Sample> SampleStream::drain()
{
    constexpr std::size_t header_size = sizeof(perf_event_header);
    constexpr std::size_t raw_offset = header_size + 4;

    std::vector<Sample> samples;
    for (Ring& ring : state_->rings) {
        const std::string records = ring.take();
        for (const std::string_view record : split_records(records)) {
            const auto header = peek<perf_event_header>(record);
            if (header.type == PERF_RECORD_SAMPLE) {
                samples.push_back(state_->decode(ring.cpu(), record.substr(raw_offset)));
            } else if (header.type == PERF_RECORD_LOST) {
                state_->lost += peek<std::uint64_t>(record, header_size + 8);
            }
        }
    }
    return samples;
}

std::uint64_t SampleStream::take_lost()
{
    return std::exchange(state_->lost, 0);
}

} // namespace memweir
