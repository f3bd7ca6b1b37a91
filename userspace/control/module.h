// SPDX-License-Identifier: GPL-2.0-only
// The only way into /sys/kernel/memweir.  File names are relative to it.
#pragma once

#include "base/cpu_list.h"
#include "control/cgroup.h"

#include <cstdint>
#include <functional>

namespace memweir {

class Module {
public:
    virtual ~Module() = default;

    // These four are virtual so that tests can put a model in the kernel's place.
    [[nodiscard]] virtual bool loaded() const;
    // These two throw SystemError, or an Error that says that the module is not loaded.
    [[nodiscard]] virtual std::string read(const std::string& file) const;
    virtual void write(const std::string& file, const std::string& value);
    [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder) const;

    // Every possible CPU, offline ones too.
    [[nodiscard]] CpuList cpus() const;
    // Calls `visit` with each group and its folder, "groups/N/".  If the group goes meanwhile, the
    // error from reading its files ends only that call.
    void for_each_group(const std::function<void(const Group&, const std::string&)>& visit) const;
    // False where it holds whole cores, and so has no groups.
    [[nodiscard]] bool holds_tasks() const;

    [[nodiscard]] std::uint64_t number(const std::string& file) const;
    void require_loaded() const;
    void require_cpus(const CpuList& wanted) const;
};

inline constexpr const char* same_release = "use the module and memweirctl of the same release";

// "cpu1/read/limit"
std::string cpu_file(unsigned cpu, std::string_view file);

// A value as the module prints it: a decimal number, or "max" for UINT64_MAX.
std::uint64_t sysfs_number(std::string_view value);

} // namespace memweir
