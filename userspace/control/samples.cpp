// SPDX-License-Identifier: GPL-2.0-only
#include "control/samples.h"

#include "base/error.h"
#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "perf/ring.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <linux/perf_event.h>

namespace memweir {
namespace {

struct Field {
    std::size_t offset = 0;
    std::size_t size = 0;

    [[nodiscard]] std::string_view bytes(std::string_view record) const
    {
        return record.substr(std::min(offset, record.size()), size);
    }

    [[nodiscard]] std::uint64_t number(std::string_view record) const
    {
        switch (const std::string_view raw = bytes(record); raw.size()) {
        case 1:
            return as<std::uint8_t>(raw);
        case 2:
            return as<std::uint16_t>(raw);
        case 4:
            return as<std::uint32_t>(raw);
        case 8:
            return as<std::uint64_t>(raw);
        default:
            return 0;
        }
    }

    template <typename T>
    static T as(std::string_view raw)
    {
        T value;
        std::memcpy(&value, raw.data(), sizeof(value));
        return value;
    }
};

// From a line such as "field:char comm[16]; offset:8; size:16; signed:0;".
Field find_field(std::string_view format, std::string_view name)
{
    for (const std::string_view line : split(format, '\n')) {
        const auto parts = split(line, ';');
        const std::string_view declared = parts[0].substr(0, parts[0].find('['));
        if (parts.size() >= 3 && declared.substr(declared.rfind(' ') + 1) == name) {
            const auto value = [](std::string_view part) {
                return static_cast<std::size_t>(to_unsigned(split(part, ':').back()).value_or(0));
            };
            return {value(parts[1]), value(parts[2])};
        }
    }
    throw Error(fmt::format("the module's samples have no field '{}'", name),
                "use the module and memweirctl of the same release");
}

std::string tracepoint_folder()
{
    for (const char* root : {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"}) {
        std::string folder = fmt::format("{}/events/memweir/memweir_sample/", root);
        if (exists(folder)) {
            return folder;
        }
    }
    throw Error("the module's tracepoints are not to be found",
                "run as root, with tracefs mounted on /sys/kernel/tracing");
}

} // namespace

struct SampleStream::State {
    Field write, pid, tgid, comm, bytes;
    std::deque<Ring> rings;
    std::uint64_t lost = 0;

    [[nodiscard]] Sample decode(unsigned cpu, std::string_view raw) const
    {
        const std::string_view name = comm.bytes(raw);
        return {cpu,
                write.number(raw) != 0,
                static_cast<int>(pid.number(raw)),
                static_cast<int>(tgid.number(raw)),
                std::string(name.substr(0, name.find('\0'))),
                bytes.number(raw)};
    }
};

SampleStream::SampleStream(const CpuList& cpus) : state_(std::make_unique<State>())
{
    const std::string folder = tracepoint_folder();
    const std::string format = read_file(folder + "format");
    state_->write = find_field(format, "write");
    state_->pid = find_field(format, "pid");
    state_->tgid = find_field(format, "tgid");
    state_->comm = find_field(format, "comm");
    state_->bytes = find_field(format, "bytes");
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER0;
    attr.type = PERF_TYPE_TRACEPOINT;
    attr.config = to_unsigned(trim(read_file(folder + "id"))).value_or(0);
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
    constexpr Field lost_count{header_size + 8, 8};
    constexpr std::size_t raw_offset = header_size + 4;

    std::vector<Sample> samples;
    for (Ring& ring : state_->rings) {
        const std::string records = ring.take();
        for (std::string_view rest = records; rest.size() >= header_size;) {
            const auto header = Field::as<perf_event_header>(rest);
            const std::string_view record = rest.substr(0, std::max<std::size_t>(header.size, 1));
            if (header.type == PERF_RECORD_SAMPLE) {
                samples.push_back(state_->decode(ring.cpu(), record.substr(raw_offset)));
            } else if (header.type == PERF_RECORD_LOST) {
                state_->lost += lost_count.number(record);
            }
            rest.remove_prefix(record.size());
        }
    }
    return samples;
}

std::uint64_t SampleStream::take_lost()
{
    return std::exchange(state_->lost, 0);
}

} // namespace memweir
