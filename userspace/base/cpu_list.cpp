// SPDX-License-Identifier: GPL-2.0-only
#include "base/cpu_list.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>

namespace memweir {

CpuList parse_cpu_list(std::string_view text)
{
    const auto refusal = [&](std::string_view reason) {
        return UsageError(fmt::format("{} is not a CPU list: {}", quote(text), reason),
                          "write it like 2, 1-3, 0,4-7 or 0-14:2");
    };
    const auto number = [&](std::string_view field) {
        const auto value = to_unsigned(trim(field));
        if (!value || *value >= max_cpus) {
            throw refusal(trim(field).empty() ? "a number is missing"
                                              : fmt::format("{} is not a number from 0 to {}",
                                                            quote(field), max_cpus - 1));
        }
        return static_cast<unsigned>(*value);
    };
    if (text.size() > 65536) {
        throw refusal("it is longer than 65536 characters");
    }

    std::vector<bool> chosen(max_cpus);
    unsigned highest = 0;
    for (const std::string_view item : split(text, ',')) {
        const std::size_t dash = item.find('-');
        const unsigned first = number(item.substr(0, dash));
        unsigned last = first;
        unsigned stride = 1;
        if (dash != std::string_view::npos) {
            const std::string_view tail = item.substr(dash + 1);
            const std::size_t colon = tail.find(':');
            last = number(tail.substr(0, colon));
            stride = colon == std::string_view::npos ? 1 : number(tail.substr(colon + 1));
        }
        if (last < first || stride == 0) {
            throw refusal(last < first ? "a range runs backwards" : "a stride is 0");
        }
        for (unsigned cpu = first; cpu <= last; cpu += stride) {
            chosen[cpu] = true;
        }
        highest = std::max(highest, last);
    }

    CpuList cpus;
    for (unsigned cpu = 0; cpu <= highest; cpu++) {
        if (chosen[cpu]) {
            cpus.push_back(cpu);
        }
    }
    return cpus;
}

std::string format_cpu_list(const CpuList& cpus)
{
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) {
            last++;
        }
        ranges.push_back(first == last ? std::to_string(cpus[first])
                                       : fmt::format("{}-{}", cpus[first], cpus[last]));
    }
    return join(ranges, ",");
}

std::string name_cpus(const CpuList& cpus)
{
    return (cpus.size() == 1 ? "CPU " : "CPUs ") + format_cpu_list(cpus);
}

bool contains(const CpuList& cpus, unsigned cpu)
{
    return std::binary_search(cpus.begin(), cpus.end(), cpu);
}

CpuList without(const CpuList& cpus, const CpuList& others)
{
    CpuList rest = cpus;
    std::erase_if(rest, [&](unsigned cpu) { return contains(others, cpu); });
    return rest;
}

} // namespace memweir
