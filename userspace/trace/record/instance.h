// SPDX-License-Identifier: GPL-2.0-only
// A private tracefs instance, with the probes and the module's monitors that were set up for it.
// All of that is undone by the destructor or, after a kill, by the next instance's constructor.
#pragma once

#include "base/cpu_list.h"
#include "base/file.h"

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
    unsigned probes_ = 0;
};

} // namespace memweir::trace
