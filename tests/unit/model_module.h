// SPDX-License-Identifier: GPL-2.0-only
// The module's settings as its ABI document describes them, for tests of the order of writes.
// The guest tests run the same library against the real module.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "control/module.h"
#include "control/settings.h"

#include <cerrno>
#include <set>

namespace memweir {

class ModelModule : public Module {
public:
    using Files = std::map<std::string, std::string>;

    Files files = {{"period_us", "1000"}, {"throttle_priority", "50"}, {"irq_hold_us", "50"},
                   {"poll_us", "100"},    {"sample_events", "16384"},  {"reclaim", "0"},
                   {"sharing", "none"},   {"protectors", "0"},         {"protect_priority", "0"},
                   {"hold", "task"}};
    int writes = 0;
    int failing_write = -1; // counted from 0
    int failure = EBUSY;
    unsigned most_groups = 256;

    ModelModule()
    {
        for (const unsigned cpu : all_) {
            files[cpu_file(cpu, "state")] = "off";
            files[cpu_file(cpu, "fault")] = "none";
            files[cpu_file(cpu, "mode")] = "overflow";
            files[cpu_file(cpu, "monitor")] = "0";
            for (const Direction& direction : directions()) {
                files[cpu_file(cpu, direction.limit.file)] = "max";
                files[cpu_file(cpu, direction.protected_limit.file)] = "max";
                files[cpu_file(cpu, direction.event.file)] = "0x9917";
                files[cpu_file(cpu, direction.bytes_per_event.file)] = "64";
            }
        }
        initial_ = files;
    }

    [[nodiscard]] bool loaded() const override { return true; }
    [[nodiscard]] bool untouched() const { return files == initial_; }

    [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override
    {
        std::set<std::string> names;
        for (const auto& [file, value] : files) {
            if (file.starts_with(folder)) {
                names.emplace(split(file, '/')[folder.empty() ? 0 : 1]);
            }
        }
        return {names.begin(), names.end()};
    }

    [[nodiscard]] std::string read(const std::string& file) const override
    {
        const auto found =
            files.find(files.contains(file) ? file : replace_all(file, "effective_", ""));
        return found != files.end() ? found->second : "0";
    }

    void write(const std::string& file, const std::string& value) override
    {
        if (writes++ == failing_write) {
            throw SystemError(file, failure);
        }
        const auto before = files;
        const int code = file == "groups/add"      ? add(value)
                         : file == "groups/remove" ? remove(value)
                         : !files.contains(file)   ? ENOENT
                                                   : (files[file] = value, objection());
        if (code != 0) {
            files = before;
            throw SystemError(file, code);
        }
    }

    // "groups/N/", or empty.
    [[nodiscard]] std::string folder_of(const std::string& path) const
    {
        for (const std::string& number : list("groups")) {
            if (read("groups/" + number + "/path") == path) {
                return "groups/" + number + '/';
            }
        }
        return "";
    }

    // The files, with each group's path in place of its number.
    [[nodiscard]] Files by_path() const
    {
        Files named;
        for (const auto& [file, value] : files) {
            const std::string folder = file.substr(0, file.find('/', 7) + 1);
            named[file.starts_with("groups/")
                      ? read(folder + "path") + ':' + file.substr(folder.size())
                      : file] = value;
        }
        return named;
    }

private:
    int add(const std::string& path)
    {
        for (unsigned number = 0; folder_of(path).empty(); number++) {
            const std::string folder = "groups/" + std::to_string(number) + '/';
            if (number == most_groups) {
                return ENOSPC;
            }
            if (!files.contains(folder + "path")) {
                files[folder + "path"] = path;
                files[folder + "state"] = "waiting";
                for (const Knob& knob : all_knobs()) {
                    if (knob.is_for(Knob::group)) {
                        files[folder + std::string(knob.file)] = idle_value(knob);
                    }
                }
            }
        }
        files[folder_of(path) + "temporary"] = "0";
        return 0;
    }

    int remove(const std::string& path)
    {
        const std::string folder = folder_of(path);
        if (folder.empty()) {
            return ENOENT;
        }
        std::erase_if(files, [&](const auto& file) { return file.first.starts_with(folder); });
        return 0;
    }

    [[nodiscard]] int objection() const
    {
        for (const Direction& direction : directions()) {
            const auto least = [&](const std::string& folder) {
                return std::min(number(folder + std::string(direction.limit.file)),
                                number(folder + std::string(direction.protected_limit.file)));
            };
            Rate of_groups = unlimited;
            for (const std::string& group : list("groups")) {
                of_groups = std::min(of_groups, least("groups/" + group + '/'));
            }
            for (const unsigned cpu : all_) {
                const Rate limit = std::min(least(cpu_file(cpu, "")), of_groups);
                if (limit == unlimited) {
                    continue;
                }
                if (read(cpu_file(cpu, direction.event.file)) == "none") {
                    return ENXIO;
                }
                const auto events = limit / number(cpu_file(cpu, direction.bytes_per_event.file));
                if (events < 16384 || events * number("period_us") < 16000000) {
                    return ERANGE;
                }
            }
        }
        return 0;
    }

    CpuList all_ = {0, 1, 2, 3};
    Files initial_;
};

} // namespace memweir
