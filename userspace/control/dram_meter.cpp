// SPDX-License-Identifier: GPL-2.0-only
#include "control/dram_meter.h"

#include "base/error.h"
#include "base/format.h"
#include "base/machine.h"
#include "perf/counter.h"

#include <algorithm>
#include <linux/perf_event.h>
#include <unistd.h>
#include <utility>

namespace memweir {

std::string DramUsage::text() const
{
    return fmt::format("DRAM: {} in all; no core accounts for {}", format_rate(total),
                       format_rate(unaccounted));
}

Sheet DramUsage::sheet() const
{
    return Sheet()
        .row()
        .put("bytes_per_second", total,
             {"bytes_per_second", "Traffic at the DDR controller, during this scrape."})
        .put("unaccounted_bytes_per_second", unaccounted,
             {"unaccounted_bytes_per_second", "The part of that which no core's events count."});
}

DramMeter::Tap::Tap(const TrafficSource& source) : bytes_per_event(source.bytes_per_event)
{
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER0;
    attr.type = source.code.type;
    attr.config = source.code.config;
    attr.config1 = source.config1;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    fd = open_event(attr, every_task, source.cpu, "cannot count the traffic of " + source.pmu);
}

// While it ran: it may have had to share a counter.
Rate DramMeter::Tap::take()
{
    Reading reading = last;
    if (read(fd.get(), &reading, sizeof(reading)) != sizeof(reading)) {
        return 0;
    }
    const Reading before = std::exchange(last, reading);
    return rate_of((reading.count - before.count) * bytes_per_event,
                   static_cast<Nanoseconds>(reading.running_ns - before.running_ns));
}

DramMeter::DramMeter(const Settings& settings)
{
    try {
        for (const TrafficSource& source : controller_sources()) {
            controller_.emplace_back(source);
        }
        for (const unsigned cpu : works() ? online_cpus() : CpuList()) {
            for (const Direction& direction : directions()) {
                const CoreEvent event = core_event(settings, direction, cpu);
                if (const auto code = parse_event_code(event.name)) {
                    cores_.emplace_back(
                        TrafficSource{name_cpus({cpu}), *code, 0, cpu, event.bytes});
                }
            }
        }
    } catch (const SystemError& error) {
        gap_ = fmt::format("no DRAM total, as {}: {}", error.what(), error.cure());
        controller_.clear();
        cores_.clear();
    }
    take();
}

std::optional<DramUsage> DramMeter::take()
{
    const auto sum = [](std::vector<Tap>& taps) {
        Rate rate = 0;
        for (Tap& tap : taps) {
            rate += tap.take();
        }
        return rate;
    };
    const Rate total = sum(controller_);
    const DramUsage usage{total, total - std::min(total, sum(cores_))};
    return works() ? std::optional(usage) : std::nullopt;
}

} // namespace memweir
