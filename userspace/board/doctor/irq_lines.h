// SPDX-License-Identifier: GPL-2.0-only
// Where the kernel has taken the PMU's interrupts.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace memweir::doctor {

struct IrqLine {
    unsigned number = 0;
    std::map<unsigned, std::uint64_t> taken; // by CPU
    std::string affinity = {};               // a CPU list
    std::string last_unclaimed = {};         // changes when a handler finds no overflow
    bool disabled = false;                   // by the kernel, for going unclaimed
};

using IrqLines = std::vector<IrqLine>;

// The PMU's lines in the text of /proc/interrupts.
IrqLines parse_irq_lines(std::string_view interrupts);
IrqLines read_irq_lines();

struct Stray {
    unsigned irq;
    unsigned cpu; // where it was taken
    bool disabled;
};

// Between `before` and `after`, `cpu` overflowed and saw no interrupt.  Did another CPU?
std::optional<Stray> find_stray(unsigned cpu, const IrqLines& before, const IrqLines& after);

} // namespace memweir::doctor
