// SPDX-License-Identifier: GPL-2.0-only
#include "board/doctor/sampler.h"

#include "base/error.h"
#include "perf/counter.h"

#include <cerrno>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace memweir::doctor {
namespace {

constexpr std::size_t ring_pages = 2; // the header, and one of records

struct Record {
    perf_event_header header;
    std::uint32_t cpu;
};

} // namespace

Sampler::Sampler(EventCode event, unsigned cpu, std::uint64_t period)
    : cpu_(cpu), page_size_(sysconf(_SC_PAGESIZE))
{
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER0;
    attr.type = event.type;
    attr.config = event.config;
    attr.sample_period = period;
    attr.sample_type = PERF_SAMPLE_CPU;
    attr.pinned = 1;
    attr.disabled = 1;
    const std::string action = "cannot sample event " + spell_event(event);
    fd_ = open_event(attr, this_thread, cpu, action);
    // Mapped for writing, a full ring drops new records instead of wrapping.
    ring_ =
        mmap(nullptr, ring_pages * page_size_, PROT_READ | PROT_WRITE, MAP_SHARED, fd_.get(), 0);
    if (ring_ == MAP_FAILED) {
        throw SystemError(action, errno, "raise kernel.perf_event_mlock_kb");
    }
}

Sampler::~Sampler()
{
    munmap(ring_, ring_pages * page_size_);
}

void Sampler::start()
{
    ioctl(fd_.get(), PERF_EVENT_IOC_ENABLE, 0);
}

void Sampler::stop()
{
    ioctl(fd_.get(), PERF_EVENT_IOC_DISABLE, 0);
}

unsigned Sampler::overflows() const
{
    const auto* header = static_cast<const perf_event_mmap_page*>(ring_);
    const std::uint64_t head = __atomic_load_n(&header->data_head, __ATOMIC_ACQUIRE);
    const char* records = static_cast<const char*>(ring_) + page_size_;
    unsigned found = 0;
    for (std::size_t at = 0; at < head && at + sizeof(Record) <= page_size_;) {
        const auto* record = reinterpret_cast<const Record*>(records + at);
        found += record->header.type == PERF_RECORD_SAMPLE && record->cpu == cpu_ ? 1 : 0;
        at += record->header.size;
    }
    return found;
}

} // namespace memweir::doctor
