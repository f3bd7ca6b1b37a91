// SPDX-License-Identifier: GPL-2.0-only
#include "perf/counter.h"

#include "base/error.h"

#include <cerrno>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace memweir {

Counter::Counter(EventCode event, unsigned cpu)
{
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER0;
    attr.type = event.type;
    attr.config = event.config;
    attr.pinned = 1; // a multiplexed count would only be an estimate
    fd_ = UniqueFd(static_cast<int>(syscall(SYS_perf_event_open, &attr, 0, cpu, -1, 0UL)));
    if (!fd_) {
        const int code = errno;
        throw SystemError(fmt::format("CPU {} cannot count event {}", cpu, spell_event(event)),
                          code,
                          code == EACCES || code == EPERM
                              ? "run as root, for example with sudo"
                              : "'memweirctl doctor' tells whether it has a working PMU");
    }
    fcntl(fd_.get(), F_SETFD, FD_CLOEXEC);
}

std::uint64_t Counter::read() const
{
    std::uint64_t count = 0;
    if (::read(fd_.get(), &count, sizeof(count)) != sizeof(count)) {
        throw Error("all of the PMU's counters are taken",
                    "stop other users of perf, or turn off kernel.nmi_watchdog");
    }
    return count;
}

} // namespace memweir
