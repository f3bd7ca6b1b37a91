// SPDX-License-Identifier: GPL-2.0-only
// What several commands do alike.
#pragma once

#include "base/cpu_list.h"
#include "base/units.h"
#include "memweirctl/command.h"
#include "output/sheet.h"

namespace memweir {
class Module;
} // namespace memweir

namespace memweir::cli {

// Nothing if the option is absent or says "all".
std::optional<CpuList> chosen_cpus(const Arguments& arguments, std::string_view option = "cpus");

// From --json, --csv and --prometheus.  Throws UsageError if there are two.
Form form_of(const Arguments& arguments);

// So that an output cannot replace its input.
bool same_file(const std::string& one, const std::string& other);

// The size of a buffer that must not fit in the cache.
Bytes parse_buffer(std::string_view text);

// After a change: warns of faulted CPUs and of doubtful settings.
void warn_of_settings(const Module& module, std::optional<Rate> bandwidth = std::nullopt);

[[noreturn]] void refuse_zero(std::string_view text);

// Parsers for Arguments::get().
template <std::uint64_t least, std::uint64_t most>
std::uint64_t count_in(std::string_view text)
{
    return parse_count(text, least, most);
}

template <auto parse>
auto above_zero(std::string_view text)
{
    const auto value = parse(text);
    if (value == 0) {
        refuse_zero(text);
    }
    return value;
}

} // namespace memweir::cli
