// SPDX-License-Identifier: GPL-2.0-only
#include "control/unit.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace memweir {
namespace {

constexpr std::string_view with_cgroup[] = {"service", "slice", "scope", "socket", "mount", "swap"};
constexpr std::string_view without_cgroup[] = {"target", "timer", "path", "device", "automount"};
constexpr std::string_view controllers[] = {"cpu",    "cpuacct", "cpuset", "io",          "blkio",
                                            "memory", "devices", "pids",   "bpf-firewall"};

// systemd puts '_' before a name that could be one of the kernel's files.
std::string folder_name(std::string_view unit)
{
    const bool clashes = unit.starts_with('_') || unit.starts_with('.') ||
                         unit.starts_with("cgroup.") ||
                         std::ranges::count(controllers, unit.substr(0, unit.rfind('.'))) > 0;
    return fmt::format("/{}{}", clashes ? "_" : "", unit);
}

// "a-b.slice" is "/a.slice/a-b.slice".  The root slice gives nothing.
std::string slice_path(std::string_view slice)
{
    std::string path;
    if (slice != "-.slice") {
        for (std::size_t dash = 0; (dash = slice.find('-', dash + 1)) != std::string_view::npos;) {
            path += folder_name(std::string(slice.substr(0, dash)) + ".slice");
        }
        path += folder_name(slice);
    }
    return path;
}

std::string show_unit(const std::string& name)
{
    // The name has passed parse_unit_name(), so it has no quote.
    const std::string command = fmt::format(
        "systemctl show -p Id -p LoadState -p Slice -p ControlGroup -- '{}' 2>&1", name);
    FILE* pipe = popen(command.c_str(), "re"); // NOLINT(cert-env33-c)
    if (pipe == nullptr) {
        throw SystemError("cannot run systemctl", errno, "or name the cgroup, with --cgroup");
    }
    std::string text(8192, '\0');
    text.resize(std::fread(text.data(), 1, text.size(), pipe));
    pclose(pipe);
    return text;
}

} // namespace

std::string parse_unit_name(std::string_view text)
{
    std::string name(trim(text));
    const auto allowed = [](unsigned char c) {
        return (c < 0x80 && std::isalnum(c) != 0) ||
               std::string_view(":_.@-\\").find(static_cast<char>(c)) != std::string_view::npos;
    };
    if (name.empty() || name.size() > 255 || !std::ranges::all_of(name, allowed)) {
        throw UsageError(quote(text) + " is not the name of a unit",
                         "give one such as mapper.service, or a path with --cgroup");
    }
    const std::size_t dot = name.rfind('.');
    const std::string type = dot == std::string::npos ? "" : name.substr(dot + 1);
    if (std::ranges::count(without_cgroup, type) > 0) {
        throw UsageError(fmt::format("{} is a {}, which has no cgroup", quote(name), type),
                         "name a service, a scope or a slice");
    }
    name += std::ranges::count(with_cgroup, type) > 0 ? "" : ".service";
    if (name[std::max<std::size_t>(name.rfind('.'), 1) - 1] == '@') {
        throw UsageError(quote(name) + " is a template",
                         "name an instance, or the slice that all its instances share");
    }
    return name;
}

UnitGroup unit_from_properties(const std::string& name, std::string_view properties)
{
    const auto property = [&](const std::string& key) {
        for (const std::string_view line : split(properties, '\n')) {
            if (line.starts_with(key + '=')) {
                return std::string(trim(line.substr(key.size() + 1)));
            }
        }
        return std::string();
    };
    // An alias has the cgroup of the unit behind it.
    const std::string id = property("Id");
    if (id.empty()) {
        throw Error(fmt::format("systemctl cannot tell the cgroup of {}: {}", name,
                                printable(split(trim(properties), '\n').front())),
                    "where systemd does not run, name the cgroup: --cgroup PATH");
    }
    std::string path = property("ControlGroup");
    if (path.empty() && id.ends_with(".slice")) {
        path = '/' + slice_path(id);
    } else if (path.empty()) {
        const std::string slice = property("Slice");
        path = slice_path(slice.empty() ? "system.slice" : slice) + folder_name(id);
    }
    return {Group(parse_cgroup_path(path)), property("LoadState") != "not-found"};
}

UnitGroup locate_unit(std::string_view name)
{
    const std::string unit = parse_unit_name(name);
    cgroup_named("/"); // refuses a machine with only cgroup v1
    return unit_from_properties(unit, show_unit(unit));
}

std::string unknown_unit(std::string_view name, const Group& assumed)
{
    return fmt::format("systemd knows no unit {}, so its cgroup is taken to be {}", name,
                       printable(assumed.path));
}

Group cgroup_of_unit(std::string_view name)
{
    return locate_unit(name).group;
}

} // namespace memweir
