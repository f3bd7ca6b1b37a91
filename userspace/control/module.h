// SPDX-License-Identifier: GPL-2.0-only
// The only way into /sys/kernel/memweir.  File names are relative to it.
#pragma once

#include "base/cpu_list.h"

#include <cstdint>

namespace memweir {

class Module {
public:
    virtual ~Module() = default;

    // These three are virtual so that tests can put a model in the kernel's place.
    [[nodiscard]] virtual bool loaded() const;
    // Both throw SystemError, or an Error that says that the module is not loaded.
    [[nodiscard]] virtual std::string read(const std::string& file) const;
    virtual void write(const std::string& file, const std::string& value);

    // Every possible CPU, offline ones too.
    [[nodiscard]] virtual CpuList cpus() const;

    [[nodiscard]] std::uint64_t number(const std::string& file) const;
    void require_loaded() const;
    void require_cpus(const CpuList& wanted) const;
};

// "cpu1/read/limit"
std::string cpu_file(unsigned cpu, std::string_view file);

// A value as the module prints it: a decimal number, or "max" for UINT64_MAX.
std::uint64_t sysfs_number(std::string_view value);

} // namespace memweir
