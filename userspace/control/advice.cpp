// SPDX-License-Identifier: GPL-2.0-only
#include "control/advice.h"

#include "base/format.h"
#include "base/text.h"
#include "control/module.h"

namespace memweir {

std::vector<std::string> advise(const Settings& settings, std::optional<Rate> bandwidth,
                                CpuList (*siblings_of)(unsigned cpu))
{
    std::vector<std::string> warnings;
    const CpuList cpus = settings.cpus();
    for (const Direction& direction : directions()) {
        Rate total = 0;
        for (const unsigned cpu : cpus) {
            const Rate limit = settings.number(direction.limit, cpu);
            total += limit == unlimited ? 0 : limit;
        }
        if (bandwidth && total > *bandwidth) {
            warnings.push_back(fmt::format("the {} limits add up to {}, more than the calibrated "
                                           "bandwidth of {}: cores can still slow each other",
                                           direction.name, format_rate(total),
                                           format_rate(*bandwidth)));
        }
    }
    for (const unsigned cpu : cpus) {
        const CpuList siblings = siblings_of(cpu);
        bool differ = false;
        for (const unsigned sibling : siblings.front() == cpu ? siblings : CpuList()) {
            for (const Direction& direction : directions()) {
                const Setting* other = settings.find(direction.limit, sibling);
                differ |= other != nullptr && other->value != settings.value(direction.limit, cpu);
            }
        }
        if (differ) {
            warnings.push_back(fmt::format("{} are SMT siblings with different limits: they share "
                                           "a core and its caches, so treat them alike",
                                           name_cpus(siblings)));
        }
    }
    return warnings;
}

std::vector<std::string> faults(const Module& module, const CpuList& cpus)
{
    std::vector<std::string> lines;
    for (const unsigned cpu : cpus) {
        const std::string fault = module.read(cpu_file(cpu, "fault"));
        if (fault != "none") {
            lines.push_back(fmt::format("CPU {} runs unlimited: {}", cpu, printable(fault)));
        }
    }
    return lines;
}

} // namespace memweir
