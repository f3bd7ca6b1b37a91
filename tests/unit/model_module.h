// SPDX-License-Identifier: GPL-2.0-only
// The module's settings as its ABI document describes them, for tests of the order of writes.
// The guest tests run the same library against the real module.
#pragma once

#include "base/error.h"
#include "control/module.h"
#include "control/settings.h"

#include <cerrno>

namespace memweir {

class ModelModule : public Module {
public:
    std::map<std::string, std::string> files = {
        {"period_us", "1000"}, {"throttle_priority", "50"}, {"irq_hold_us", "50"},
        {"poll_us", "100"},    {"sample_events", "16384"},  {"reclaim", "0"},
        {"sharing", "none"},   {"protectors", "0"}};
    int writes = 0;
    int failing_write = -1; // counted from 0
    int failure = EBUSY;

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
    [[nodiscard]] CpuList cpus() const override { return all_; }
    [[nodiscard]] bool untouched() const { return files == initial_; }

    [[nodiscard]] std::string read(const std::string& file) const override
    {
        return files.contains(file) ? files.at(file) : "0";
    }

    void write(const std::string& file, const std::string& value) override
    {
        if (writes++ == failing_write) {
            throw SystemError(file, failure);
        }
        const auto before = files;
        files[file] = value;
        if (const int code = objection()) {
            files = before;
            throw SystemError(file, code);
        }
    }

private:
    [[nodiscard]] int objection() const
    {
        for (const unsigned cpu : all_) {
            for (const Direction& direction : directions()) {
                const Rate limit = std::min(number(cpu_file(cpu, direction.limit.file)),
                                            number(cpu_file(cpu, direction.protected_limit.file)));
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
    std::map<std::string, std::string> initial_;
};

} // namespace memweir
