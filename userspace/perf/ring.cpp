// SPDX-License-Identifier: GPL-2.0-only
#include "perf/ring.h"

#include "base/error.h"
#include "base/format.h"
#include "perf/tracepoint.h"

#include <cerrno>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

namespace memweir {

Ring::Ring(const perf_event_attr& attr, unsigned cpu, std::size_t bytes,
           std::span<const perf_event_attr> members, int pid)
    : cpu_(cpu), page_(static_cast<std::size_t>(getpagesize())), bytes_(bytes)
{
    const std::string action = fmt::format("cannot take samples on CPU {}", cpu);
    event_ = open_event(attr, pid, cpu, action);
    for (const perf_event_attr& member : members) {
        members_.push_back(open_event(member, pid, cpu, action, fd()));
    }
    void* map = mmap(nullptr, page_ + bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, fd(), 0);
    if (map == MAP_FAILED) {
        throw SystemError(action, errno, "raise kernel.perf_event_mlock_kb");
    }
    header_ = static_cast<perf_event_mmap_page*>(map);
}

Ring::~Ring()
{
    munmap(header_, page_ + bytes_);
}

std::string Ring::take()
{
    const std::string_view data(reinterpret_cast<const char*>(header_) + page_, bytes_);
    const std::uint64_t head = __atomic_load_n(&header_->data_head, __ATOMIC_ACQUIRE);
    // A 32-bit kernel's head wraps at 2^32, which the ring's size divides.
    const auto length = static_cast<std::uint32_t>(head - header_->data_tail);
    std::string records(data.substr(header_->data_tail % bytes_, length));
    records += data.substr(0, length - records.size());
    __atomic_store_n(&header_->data_tail, head, __ATOMIC_RELEASE);
    return records;
}

std::vector<std::string_view> split_records(std::string_view records)
{
    std::vector<std::string_view> each;
    while (records.size() >= sizeof(perf_event_header)) {
        const std::size_t size = peek<perf_event_header>(records).size;
        each.push_back(records.substr(0, std::max(size, sizeof(perf_event_header))));
        records.remove_prefix(each.back().size());
    }
    return each;
}

} // namespace memweir
