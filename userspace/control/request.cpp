// SPDX-License-Identifier: GPL-2.0-only
#include "control/request.h"

#include "control/device.h"
#include "control/module.h"
#include "control/refusal.h"
#include "control/status.h"
#include "control/transaction.h"

#include "base/format.h"

#include <cerrno>
#include <memweir/uapi.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace memweir {

Request::Request(const Module& module, Kind kind) : module_(module), device_(open_device(module))
{
    if (kind != Kind::experiment || ioctl(fd(), MEMWEIR_IOC_EXPERIMENT) == 0) {
        return;
    }
    const SystemError error("cannot start an experiment", errno);
    if (error.code() != EBUSY) {
        throw explain_refusal(nullptr, {}, error);
    }
    const auto pid = static_cast<int>(module.number("experiment"));
    throw Error(fmt::format("{} is running an experiment already", describe(process_of(pid))),
                "wait for it, or end it: two at once would measure each other");
}

void Request::ask(const Settings& settings, const std::optional<Watches>& watches)
{
    const Settings after = settings.all().empty() ? settings : check_settings(module_, settings);
    const std::string text = format_request(settings) + (watches ? format_watches(*watches) : "");
    if (TEMP_FAILURE_RETRY(write(fd(), text.data(), text.size())) < 0) {
        throw explain_refusal(nullptr, after, SystemError("cannot write " MEMWEIR_DEVICE, errno));
    }
}

Settings monitoring(const CpuList& cpus)
{
    Settings settings;
    settings.put(knob("monitor"), cpus, "1");
    return settings;
}

std::string format_request(const Settings& settings, std::vector<const Setting*>* lines)
{
    std::string text;
    std::string group;
    for (const auto& [key, setting] : settings.all()) {
        const bool begins = setting.group != group;
        group = setting.group;
        text += fmt::format("{}{}={}\n", begins ? "group=" + group + '\n' : "", setting.file(),
                            setting.value);
        if (lines != nullptr) {
            lines->insert(lines->end(), begins ? 2 : 1, &setting);
        }
    }
    return text.empty() ? "\n" : text;
}

} // namespace memweir
