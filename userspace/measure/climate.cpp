// SPDX-License-Identifier: GPL-2.0-only
#include "measure/climate.h"

#include "base/file.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <cstdlib>

namespace memweir {

bool Climate::frequency_varies() const
{
    return std::ranges::any_of(governors, [](const std::string& governor) {
        return governor != "performance" && governor != "userspace";
    });
}

std::string Climate::text() const
{
    return fmt::format(
        "{}, {}", governors.empty() ? "no CPU governor" : "governor " + join(governors, " and "),
        celsius ? fmt::format("{:.0f} C", *celsius) : "no temperature sensor");
}

std::string board_name()
{
    for (const char* file :
         {"/sys/firmware/devicetree/base/model", "/sys/class/dmi/id/product_name"}) {
        if (const auto name = read_value(file)) {
            return name->substr(0, name->find('\0'));
        }
    }
    return "unknown";
}

Climate read_climate(const CpuList& cpus)
{
    Climate climate;
    for (const unsigned cpu : cpus) {
        const auto governor =
            read_value(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", cpu));
        if (governor && std::ranges::count(climate.governors, *governor) == 0) {
            climate.governors.push_back(*governor);
        }
    }
    for (const std::string& zone : list_directory("/sys/class/thermal")) {
        if (const auto millidegrees = read_value(fmt::format("/sys/class/thermal/{}/temp", zone))) {
            const double celsius = std::strtod(millidegrees->c_str(), nullptr) / 1000;
            climate.celsius = std::max(climate.celsius.value_or(celsius), celsius);
        }
    }
    return climate;
}

} // namespace memweir
