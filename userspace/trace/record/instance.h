// SPDX-License-Identifier: GPL-2.0-only
// A private tracefs instance, with the probes and the module's monitors that were set up for it.
// After a kill the monitors end at once, and the next instance's constructor clears away the rest.
#pragma once

#include "base/file.h"
#include "control/module.h"
#include "control/request.h"

#include <cstdint>

struct tracefs_instance;

namespace memweir::trace {

class Instance {
public:
    // With `monitor`, the module samples on every CPU, if it is loaded.
    explicit Instance(bool monitor);
    ~Instance();
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;

    // Files are relative to the instance.
    [[nodiscard]] std::string path(const std::string& file) const { return folder_ + '/' + file; }
    void write(const std::string& file, const std::string& value);

    // `kind` is "p" or "r" as in `file`, kprobe_events or uprobe_events.  Returns "GROUP/EVENT".
    std::string add_probe(const char* file, std::string_view kind, const std::string& target);
    [[nodiscard]] std::uint64_t missed_probe_hits() const;

    // Why the module does not sample, if it should.
    std::string monitor_fault;

private:
    tracefs_instance* instance_ = nullptr;
    std::string name_;
    std::string folder_;
    UniqueFd claim_;
    Module module_;
    std::optional<Request> request_;
    unsigned probes_ = 0;
};

} // namespace memweir::trace
